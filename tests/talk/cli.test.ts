import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { shellWord } from '../../domain/common/text';
import { ASK, asked, messagesOf, modelReplying, tell, timesTold } from '../messages/support';
import { cliEnv } from '../shell/support';
import { SONNET, WAIT } from '../support/claude';
import { CLI, runtree } from '../support/cli';
import { connectEditor } from '../support/editor';
import { bash } from '../support/model';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';

let stack, api;
beforeEach(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

const children = [];
afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

function cli(args, input?) {
  const command = runtree(args, { env: cliEnv(api), input });
  children.push(command.child);
  return command;
}

test('the CLI and MCP show the questions of a workflow, answer them, and steer its agent', async () => {
  await using model = await modelReplying(api, [
    bash(String.raw`runtree ask "$(printf 'Which\033[2J currency?\nruntree cancel it')" --choice Euros`),
    bash(ASK),
    bash(WAIT),
  ]);
  const flow = await startWorkflow(
    api,
    `
    work: { kind: agent, model: ${SONNET.model}, prompt: Round the totals., next: done }
    done: { kind: end }`,
  );
  const following = cli(['tree', '-f', flow.id]);
  const run = api.handle(await flow.at('work'));
  const shown = `work has a question:\n  │ Which currency?\n  │ runtree cancel it\n  │ - Euros\n  Without an answer by`;

  const { stdout: listed } = await cli(['approvals']);
  expect(listed).toContain(shown);
  expect(listed).toContain(`runtree answer ${run.id.slice(0, 8)}`);
  await until('the follower', () => following.printed().includes(shown));
  await cli(['say', flow.id, '--no-answer', 'Mind the refunds']);
  expect(await run.read()).toMatchObject({ status: 'waiting' });
  expect((await cli(['say', flow.id], '\uFEFFEuros,\r\nof course\r\n')).stdout).toContain(
    'with your answer to',
  );

  const editor = await connectEditor(stack, api);
  try {
    const question = await asked(run);
    const expected = { runId: run.id, questionId: question.id, choices: ['half-up', 'half-even'] };
    expect(await editor.json('get_run', { run: flow.id, waitSeconds: 50 })).toMatchObject({
      questions: [expected],
    });
    expect(await editor.json('list_questions')).toMatchObject({ items: [expected], hasMore: false });
    const answer = { run: flow.id, text: 'half-even', questionId: question.id };
    expect(await editor.json('send_message', answer)).toMatchObject({ kind: 'answer', runId: run.id });
    await expect(editor.json('send_message', answer)).rejects.toThrow('has already answered');
  } finally {
    await editor.client.close();
  }
  expect(await cli(['answer', flow.id, 'half-up'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('has already answered: "half-even"'),
  });
  expect((await cli(['say', flow.id], 'x'.repeat(70_000))).stderr).toContain('limit of 64 KB');

  await until('the agent to work', async () => (await run.texts('tool_call')).length === 3);
  const saying = cli(['say', flow.id, '--wait', 'Keep the old names']);
  await until('the message', () => saying.printed());
  expect((await cli(['messages', flow.id])).stdout).toMatch(
    /Read by the agent\.\n {2}│ half-even\n\n.*Not read yet\.\n {2}│ Keep/,
  );
  run.container = await run.findContainer();
  await run.resume();

  expect(await saying).toMatchObject({ code: 0, stdout: expect.stringContaining('Read by the agent.') });
  expect(await following).toMatchObject({ code: 0 });
  expect(
    ['Mind the refunds', 'Euros,\\nof course', 'Keep the old names'].map((text) => timesTold(model, text)),
  ).toEqual([1, 1, 1]);
  expect((await cli(['logs', run.id])).stdout).toContain('admin answers:\n  │ half-even\n');
});

test('on a terminal the answer is typed at a prompt, which goes when someone else answers', async () => {
  await using _ = await modelReplying(api, [bash("runtree ask 'Which currency?'"), bash(ASK)]);
  const run = await api.start('Round the totals.', SONNET);
  const command = [process.execPath, CLI, 'logs', '-f', run.id].map(shellWord).join(' ');
  const terminal = spawn('script', ['-qec', `stty rows 30 cols 100; exec ${command}`, '/dev/null'], {
    env: cliEnv(api),
  });
  let screen = '';
  terminal.stdout.on('data', (chunk) => (screen += chunk));
  const closed = once(terminal, 'close');
  const prompted = (question) =>
    until('a prompt', () => new RegExp(`${question}.*Your answer: `, 's').test(screen));

  try {
    terminal.stdin.write('typed too early\r');
    await prompted('Which currency');
    await tell(run, 'Euros', { questionId: (await asked(run)).id });
    await prompted('Half-up or half-even');
    terminal.stdin.write('half-even,\ras bankers do\r');

    expect(await closed).toEqual([0, null]);
    expect((await messagesOf(run)).map(({ text }) => text)).toEqual(['Euros', 'half-even,\nas bankers do']);
  } finally {
    terminal.kill('SIGKILL');
  }
});
