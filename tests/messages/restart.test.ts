import { prepare, USUAL_SETUPS } from '../agents/conformance';
import { SONNET } from '../support/claude';
import { bash, say, write } from '../support/model';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';
import { ASK, asked, inOrder, messagesOf, modelReplying, tell, timesTold } from './support';

let stack;
const models = [];
beforeAll(async () => {
  stack = await new Stack(undefined, { RUNTREE_SLOTS: '2' }).up();
});
afterAll(async () => {
  for (const each of [stack, ...models]) await each?.[Symbol.asyncDispose]();
});

test('every agent asks, waits out a restart without a slot, and goes on with the answer and its edits', async () => {
  const waiting = await Promise.all(
    USUAL_SETUPS.map(async (setup) => {
      const replies = [write('before.txt', 'before'), bash(ASK), bash('cp before.txt after.txt')];
      const { model, start } = await prepare({ ...setup, stack }, inOrder(replies));
      models.push(model);
      const run = await start('Round the totals.');
      return { agent: setup.agent, model, run, question: await asked(run, 240), calls: model.calls.length };
    }),
  );
  await until('the sandbox to be removed', async () => (await stack.resources()).length === 0);

  await stack.cli(['down']);
  await stack.up();

  for (const { run, question } of waiting) {
    expect(await run.read()).toMatchObject({ status: 'waiting', question });
    await tell(run, 'As bankers do', { questionId: question.id });
  }
  for (const { agent, model, run, calls } of waiting) {
    const { status, failure } = await run.finished();
    expect({
      agent,
      status,
      failure,
      calls: [calls, model.calls.length],
      told: ['Round the totals.', 'As bankers do'].map((text) => timesTold(model, text, calls)),
      remembers: timesTold(model, 'before.txt', calls) > 0,
      files: String(await run.diff()).match(/^\+\+\+ .*/gm),
      messages: (await messagesOf(run)).map(({ status }) => status),
    }).toEqual({
      agent,
      status: 'succeeded',
      failure: null,
      calls: [2, 4],
      told: [1, 1],
      remembers: true,
      files: ['+++ b/after.txt', '+++ b/before.txt'],
      messages: ['read'],
    });
  }
}, 400_000);

test('a message that comes after the agent has stopped is read before the gate', async () => {
  const api = await stack.newWorkspace();
  const worker = stack.pid('worker');
  let isFrozen = false;
  await using model = await modelReplying(api, [
    bash('echo early > early.txt'),
    () => {
      isFrozen = process.kill(worker, 'SIGSTOP');
      return say('Finished');
    },
    bash('echo late > late.txt'),
  ]);
  const flow = await startWorkflow(
    api,
    `
    work: { kind: agent, model: ${SONNET.model}, prompt: Round the totals., next: check }
    check: { kind: gate, run: cat early.txt late.txt, next: done }
    done: { kind: end }`,
  );
  const run = api.handle(await flow.at('work', 'running'));
  try {
    await until('the worker to freeze', () => isFrozen);
    await (await run.findContainer()).wait();
    expect(await tell(flow, 'Mind refunds.')).toMatchObject({ runId: run.id });
  } finally {
    process.kill(worker, 'SIGCONT');
  }

  expect(await flow.path()).toEqual(['work:succeeded', 'check:succeeded', 'done:succeeded']);
  expect([timesTold(model, 'echo early', 2), timesTold(model, 'Mind refunds.', 2)]).toEqual([1, 1]);
  expect(await run.read()).toMatchObject({ output: 'Done', changes: { files: 2 } });
  expect(await messagesOf(run)).toMatchObject([{ status: 'read' }]);
});
