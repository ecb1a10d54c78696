import { randomUUID } from 'node:crypto';
import { join, newToken } from '../support/people';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow, workflowFile } from '../support/workflow';
import {
  button,
  expectAccessible,
  field,
  lists,
  PHONE,
  press,
  shows,
  started,
  submit,
  useBrowser,
} from './browser';

const { open } = useBrowser();
let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const cli = async (...args) => {
  const { stdout, stderr } = await stack.cli(args, { env: { RUNTREE_TOKEN: api.token } });
  return stdout + stderr;
};
const hasFocus = (page, label) =>
  field(page.getByRole('dialog'), label).and(page.locator(':focus')).waitFor();

/** It fails before it needs a container, since the workspace has no key. */
async function failedRun(settings = {}) {
  return (await api.start('Fix it', { agent: 'claude', ...settings })).finished();
}

/** Copies a run with another failure, as release 0.1 stored them: a code and a message. */
async function withFailure(run, code, message) {
  const id = randomUUID();
  await stack.sql(
    `INSERT INTO runs SELECT (jsonb_populate_record(runs, $2::jsonb || jsonb_build_object(
       'position', nextval(pg_get_serial_sequence('runs', 'position')),
       'attempt', (SELECT max(attempt) + 1 FROM runs other WHERE other.task_id = runs.task_id)))).*
     FROM runs WHERE id = $1`,
    [run.id, { id, root_run_id: id, failure: { code, message } }],
  );
  return id;
}

test('a missing key is a button for an admin, words for a member, and a command in the CLI', async () => {
  const run = await failedRun();
  expect(await cli('show', run.id)).toContain('runtree secret set ANTHROPIC_API_KEY');

  const members = await open(await newToken(await join(api, 'bob')), `/runs/${run.id}`, PHONE);
  await shows(members.getByRole('alert'), 'This workspace has no secret ANTHROPIC_API_KEY. Store it');
  await lists(members.getByRole('alert').getByRole('button'), []);

  const page = await open(api, `/runs/${run.id}`);
  await button(page, 'Store ANTHROPIC_API_KEY').waitFor();
  expect(await page.locator('main').innerText()).not.toContain('runtree secret');
  await expectAccessible(page);
  await press(page, 'Store ANTHROPIC_API_KEY');
  await submit(page, 'Store', { Value: randomUUID() });
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect((await api.get('/secrets')).items).toMatchObject([{ name: 'ANTHROPIC_API_KEY' }]);
});

test('each setting that a failure names has a button to its field, and a flag', async () => {
  const profile = await api.post('/profiles', { name: 'careful', agent: 'claude' });
  const run = await failedRun({ profileId: profile.id, agent: undefined });
  const page = await open(api, '/runs');
  const help = {};

  for (const [code, message, buttons] of [
    ['timeout', "Slow. Raise the task's limits.timeoutSeconds, or split the task.", ['task: Timeout (s)']],
    ['idle_timeout', "Quiet. Raise the task's limits.idleSeconds.", ['task: Idle (s)']],
    ['out_of_memory', "Full. Raise the task's limits.memoryMb.", ['task: Memory (MB)']],
    ['output_limit', "Loud. Raise the task's limits.outputMb.", ['task: Output (MB)']],
    ['work_too_large', "Large. Raise the task's limits.bundleMb.", ['task: Bundle (MB)']],
    ['model_unpriced', 'No price.', ['profile: Prices', 'task: Budget (tokens)']],
    ['budget_exceeded', 'The run has reached its budget of 900 tokens.', ['task: Budget (tokens)']],
    ['branch_missing', "Correct the project's baseBranch.", ['task: Start from', 'project: Base branch']],
    ['repo_unreachable', "Check the project's repoUrl.", ['project: Repository']],
    ['setup_failed', 'It exited with 1.', ['project: Setup']],
    [
      'budget_exceeded',
      "This month, the project shop has reached its budget of $5. Raise the project's monthlyBudgetUsd.",
      ['project: Monthly budget ($)'],
    ],
  ] as const) {
    const id = await withFailure(run, code, message);
    await page.goto(`/runs/${id}`);
    const notice = page.getByRole('alert');
    await lists(
      notice.getByRole('button'),
      buttons.map((name) => `Edit the ${name}`),
    );
    expect(await notice.innerText()).not.toMatch(/[a-z](Seconds|Mb|Usd|Url|Branch)/);
    for (const name of buttons) {
      await press(page, `Edit the ${name}`);
      await hasFocus(page, name.split(': ')[1]);
      await press(page, 'Dismiss');
    }

    const commands = [...(await cli('show', id)).matchAll(/runtree ([a-z ]+) \w{8} (--\S+)/g)];
    expect(commands).toHaveLength(buttons.length);
    for (const [, command, flag] of commands) {
      expect((help[command] ??= await cli(...command.split(' '), '--help'))).toContain(`${flag} <`);
    }
  }
}, 180_000);

test('a refusal names fields by their labels, and an archived task comes back from within its form', async () => {
  const run = await failedRun();
  const page = await open(api, `/runs/${await withFailure(run, 'timeout', 'Slow.')}`);
  await press(page, 'Edit the task: Timeout (s)');
  const notice = page.getByRole('dialog').getByRole('alert');

  await submit(page, 'Save and start', { 'Timeout (s)': '1.5', 'Budget ($)': '0' });
  await lists(notice.locator('p'), [
    'Timeout (s): must be a whole number',
    'Budget ($): must be more than 0',
  ]);
  await shows(page, /^Must be more than 0$/);

  await api.post(`/tasks/${run.taskId}/archive`);
  expect(await cli('restart', run.taskId)).toContain(`runtree tasks unarchive ${run.taskId.slice(0, 8)}`);
  await submit(page, 'Save and start', { 'Timeout (s)': '90', 'Budget ($)': '' });
  await press(notice, 'Unarchive the task');
  await shows(notice, 'The task is back');
  const next = await started(page, api, () => submit(page, 'Save and start'));
  expect((await next.finished()).spec.limits.timeoutSeconds).toBe(90);
  await lists(page.getByRole('dialog'), []);
});

test("a hook's words are not taken for the name of a secret", async () => {
  const run = await failedRun();
  const said = 'The remote refused the push: remove the secret from config.js.';
  const { failure } = await api.get(`/runs/${await withFailure(run, 'publish_failed', said)}`);
  expect(failure.nextSteps).toMatchObject([{ action: 'publish' }]);
});

test('a refused host is allowed from the log, without typing it', async () => {
  const project = await api.project(undefined, { allowedHosts: ['docs.example.test'] });
  const script = 'curl --silent http://api.example.test';
  const run = await (await api.start(script, { project })).finished();
  const page = await open(api, `/runs/${run.id}`);

  await press(page, 'Allow api.example.test');
  await hasFocus(page, 'Allowed hosts');
  await submit(page, 'Save');
  await page.getByRole('dialog').waitFor({ state: 'detached' });

  const { allowedHosts } = await api.get(`/projects/${project.id}`);
  expect(allowedHosts).toEqual(['docs.example.test', 'api.example.test']);
});

test("a workflow's own fault leads to its editor, and an approval's comment is not dropped without a question", async () => {
  const run = await startWorkflow(
    api,
    `
    ask: { kind: human, next: wait }
    wait: { kind: gate, if: "int('x') > 0" }`,
  );
  await run.at('ask');
  const page = await open(api, '/approvals');
  await field(page, 'Comment').fill('Half a thought');
  await Promise.all([
    page.waitForEvent('dialog').then((question) => question.dismiss()),
    page.getByRole('link', { name: 'Usage' }).click(),
  ]);
  expect(await field(page, 'Comment').inputValue()).toBe('Half a thought');

  await press(page, 'Approve');
  const { spec } = await run.finished();
  await shows(page, 'admin chose approve');
  await page.goto(`/runs/${run.id}`);
  await page.getByRole('link', { name: 'Edit the workflow' }).click();
  await page.waitForURL(`/workflows/${spec.workflow.id}`);
});

test('a secret that is kept out is allowed from the refusal', async () => {
  await api.post('/secrets', { name: 'OPENAI_API_KEY', value: randomUUID() });
  const env = { KEY: { secret: 'OPENAI_API_KEY' } };
  const profile = await api.post('/profiles', { name: 'keyed', agent: 'claude', env });
  const task = await api.task('Fix it', { profileId: profile.id, agent: undefined });
  const page = await open(api, `/tasks/${task.id}`);

  await press(page, 'Run');
  await press(page, 'Allow OPENAI_API_KEY');
  await submit(page, 'Allow');

  await until('it to be allowed', async () => (await api.get('/secrets')).items[0].allowInSandbox);
  await lists(page.getByRole('dialog').getByRole('heading'), ['That did not work']);
});

test('the editor lists every mistake on its own line, and warns of an approver who is no member', async () => {
  await join(api, 'ann');
  const page = await open(api, '/workflows/new');
  const problems = field(page, 'Problems').getByRole('button');
  const write = async (nodes) => {
    for (const key of ['ControlOrMeta+a', 'Backspace']) await field(page, 'Workflow source').press(key);
    await page.keyboard.insertText(workflowFile(nodes, '', 'ship'));
  };

  await write(`
  work:
    kind: agent
    prompt: |
      Fix it.
      \${{ inputs.gaol }}
    retyr: 1
    next: aks
  ask: { kind: human, next: work }`);
  await lists(problems.getByText(/^Line \d+$/), ['Line 8', 'Line 9', 'Line 10']);
  await lists(page.locator('.cm-lintRange-error'), ['${{ inputs.gaol }}', 'retyr', 'aks']);

  await write('\n  ask: { kind: human, approvers: [anne], next: done }\n  done: { kind: end }');
  await shows(problems, 'names "anne", who is not a member and cannot decide. Did you mean "ann"?');
  await press(page, 'Save');
  await page.waitForURL(/workflows\/(?!new)/);

  const { name } = await api.project();
  expect(await cli('workflow', 'run', 'ship', '--project', name, '-d')).toMatch(
    /Started run.*warning: .*"ann"/s,
  );
});

test('a run says that it waits for nobody, once the approver that an expression named has left', async () => {
  const ann = await join(api, 'ann');
  const run = await startWorkflow(
    api,
    `
    ask: { kind: human, approvers: "\${{ [inputs.who] }}", next: done }
    done: { kind: end }`,
    { head: 'inputs: { who: { default: Ann } }' },
  );
  expect((await run.at('ask')).warning).toBeNull();

  await api.send('DELETE', `/members/${ann.id}`);

  const warning = 'Nobody can decide this: "Ann" is not a member.';
  for (const path of [`/runs/${run.id}`, '/approvals']) {
    const page = await open(api, path);
    await shows(page.getByRole('note'), warning);
    await expectAccessible(page);
  }
  expect(await cli('approvals')).toContain(warning);
  expect(await cli('tree', run.id)).toContain('waiting (nobody can decide)');
});
