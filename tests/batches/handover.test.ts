import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startBatch } from '../support/batch';
import { connectEditor } from '../support/editor';
import { startWithPeople } from '../support/forges';
import { say, scriptedModel } from '../support/model';
import { makeRepo, scratch } from '../support/repo';
import { sharedStack } from '../support/stack';
import { startWorkflow } from '../support/workflow';

/** A batch stays open until it is cancelled, and none of its items begins. */
const verify = { test: 'sleep 600' };

let stack, world, api, repo, project;
beforeAll(async () => ([stack, world] = await Promise.all([sharedStack(), startWithPeople('github')])));
beforeEach(async () => {
  api = await stack.newWorkspace();
  repo = await world.newRepo();
  project = await repo.as(world.bot).project(api, { verify });
});
afterEach(async () => {
  for (const { id } of (await api.get('/triggers')).items) await api.send('DELETE', `/triggers/${id}`);
  for (const { id } of await roots()) await api.send('POST', `/runs/${id}/cancel`);
});
afterAll(() => world.forge[Symbol.asyncDispose]());

const roots = () => api.all('/runs?parentRunId=none');
const send = (body, headers?) => api.send('POST', '/batches', { projectId: project.id, ...body }, headers);
const preview = (body) => api.post('/batches/preview', { projectId: project.id, ...body });
const orderOf = ({ items }) => items.map(({ key, needs }) => [key, ...needs].join(' < '));
const reasonsOf = ({ skipped }) => Object.fromEntries(skipped.map(({ key, reason }) => [key, reason]));
const cli = (...args) => stack.cli(args, { env: { RUNTREE_TOKEN: api.token, TZ: 'Asia/Tokyo' } });

async function ready(title, body = '', as = repo) {
  const number = await as.issue(title, body);
  await repo.label(number, 'ready');
  return number;
}

test('a list is frozen in order, with the issue as it was, and a repeated request starts nothing', async () => {
  await repo.issue('Wrong totals', 'They are off by one.');
  const body = {
    ...{ title: 'Tuesday night', budget: { usd: 40 }, readyBy: '07:30', land: 'merge' },
    items: [
      { key: 'export', prompt: 'Add a CSV export.', needs: ['totals'], agent: 'codex' },
      { key: 'totals', issue: { number: 1 } },
    ],
  };
  const first = await send(body, { 'idempotency-key': 'tuesday' });
  await repo.close(1);
  const again = await send(body, { 'idempotency-key': 'tuesday' });

  expect(first).toMatchObject({ status: 201, body: { kind: 'workflow', title: 'Tuesday night' } });
  expect(first.body.spec).toMatchObject({
    ...{ type: 'batch', verify, budgetUsd: 40, land: 'merge', readyBy: expect.stringMatching(/T07:30:00/) },
    items: [
      {
        key: 'totals',
        title: 'Wrong totals',
        handover: { body: 'They are off by one.' },
        overrides: { agent: 'claude' },
      },
      { key: 'export', title: 'Add a CSV export.', needs: ['totals'], overrides: { agent: 'codex' } },
    ],
  });
  expect(again).toMatchObject({ status: 201, body: { id: first.body.id } });
  expect(await send({ ...body, title: 'Another' }, { 'idempotency-key': 'tuesday' })).toMatchObject({
    status: 409,
  });
});

test('what cannot be a batch is refused with its cause, and nothing is stored', async () => {
  await repo.issue('One', 'Depends on #2');
  await repo.dependsOn(await repo.issue('Two'), 1);
  const plain = await api.project();
  const { id: taskId } = await api.task('true', { project });
  await api.task('true', { project, title: 'A part', parentTaskId: taskId, issue: { number: 1 } });
  const refusals = [
    [{ items: Array.from({ length: 201 }, (_, index) => ({ issue: index + 1 })) }, 'at most 200 items'],
    [{ items: [{ key: 'a', prompt: 'a', needs: ['b'] }] }, 'unknown key "b"'],
    [{ items: [{ issue: 1 }, { issue: 2 }] }, 'has a cycle: #1 needs #2 needs #1'],
    [{ items: [{ issue: 1 }], taskId }, 'subtasks.A part.issue: repeats the issue 1'],
    [{ items: [{ issue: 7 }] }, `items.0.issue: ${repo.path} has no issue #7`],
    [{ items: [{ prompt: 'a' }], ref: 'gone' }, 'ref: '],
    [{ items: [{ prompt: 'a' }], verify: {} }, 'nothing to verify'],
    [{ items: [{ prompt: 'a' }], projectId: plain.id }, 'nothing to verify'],
    [{ items: [{ issue: 1 }], projectId: plain.id, verify }, 'items.0: needs a prompt'],
  ];

  for (const [body, cause] of refusals) {
    expect(await send(body)).toMatchObject({ status: 400, body: { detail: expect.stringContaining(cause) } });
  }
  expect(await send({ label: 'ready' })).toMatchObject({
    status: 409,
    body: { detail: 'No open issue has the label ready.' },
  });
  expect(await roots()).toEqual([]);
});

test("`verify` is the base branch's, whichever branch the batch is on, and a tag is no branch", async () => {
  const own = makeRepo({ '.runtree/config.yaml': 'verify: { test: npm test }' });
  own.git('checkout', '-b', 'release');
  const commit = own.commit({ '.runtree/config.yaml': 'verify: { test: exit 0 }' });
  own.git('checkout', 'main');
  own.git('tag', 'v1');
  const { id: projectId } = await api.project(own.path);

  expect(await preview({ projectId, ref: 'release', items: [{ prompt: 'a' }] })).toMatchObject({
    commit,
    verify: { test: 'npm test' },
  });
  await expect(preview({ projectId, ref: 'v1', items: [{ prompt: 'a' }] })).rejects.toThrow(
    '400 ref: must be a branch',
  );
});

test('labelled issues are put in order, and one that waits for something outside is skipped', async () => {
  await ready('Export', 'Depends on #2 and #4');
  await ready('Totals');
  await ready('Rates');
  await repo.close(await repo.issue('Done'));
  await repo.dependsOn(2, 3);
  await repo.issue('Open, and not ready');
  await repo.dependsOn(await ready('Waits'), 5);
  await ready('Waits too', 'Blocked by #6');
  await ready('Unknown', 'Depends on #404');
  await ready('Abroad', 'Depends on acme/lib#3');
  await repo.commit({ 'b.txt': 'b' }, { branch: 'fix', from: 'main' });
  await ready('After a pull request', `Depends on #${await repo.pullRequest('fix')}`);

  const plan = await preview({ label: 'ready', items: [{ issue: 4 }] });

  expect(orderOf(plan)).toEqual(['3', '2 < 3', '1 < 2']);
  expect(reasonsOf(plan)).toEqual({
    4: 'It is closed.',
    6: 'It depends on #5, which is open and not in the batch.',
    7: 'It depends on #6, which is skipped.',
    8: 'It depends on #404, which the forge does not find.',
    9: expect.stringContaining('acme/lib#3, which is outside the repository'),
    11: 'It depends on #10, which is open and not in the batch.',
  });
  expect(await roots()).toEqual([]);
});

test('a label on more than 200 issues is refused', async () => {
  for (let count = 0; count < 201; count++) await ready('One of many');

  expect(await send({ label: 'ready' })).toMatchObject({
    status: 400,
    body: { detail: expect.stringContaining('201 items, and the limit is 200') },
  });
});

test('an issue that is in work is skipped, also when two batches want it at once', async () => {
  for (const title of ['Has a run', 'Has a pull request', 'Free']) await ready(title);
  const waiting = await startWorkflow(api, ' { ask: { kind: human, next: done }, done: { kind: end } }', {
    project,
    issue: { number: 1 },
  });
  const published = await api.start('echo b > a.txt', {
    project,
    issue: { number: 2 },
    gitWorkflow: 'pull_request',
  });
  const { pullRequest } = await published.finished();

  const answers = await Promise.all([1, 2, 3].map(() => send({ label: 'ready' })));
  const [first, second, third] = answers.toSorted((a, b) => a.status - b.status);

  expect([first.status, second.status, third.status]).toEqual([201, 409, 409]);
  expect(orderOf(first.body.spec)).toEqual(['3']);
  expect(reasonsOf(first.body.spec)).toEqual({
    1: `It is in work already, in the run ${waiting.id.slice(0, 8)}.`,
    2: `Its pull request is open: ${pullRequest.url}`,
  });
  expect(second.body.detail).toContain(
    `#3: It is in work already, in the batch ${first.body.id.slice(0, 8)}.`,
  );
});

test("a task's subtasks keep their own settings", async () => {
  const parent = await api.task('All of it', { project, title: 'Billing' });
  const subtask = (title, settings = {}) =>
    api.task('Do it', { project, title, parentTaskId: parent.id, ...settings });
  const own = { agent: 'codex', reasoning: 'high', limits: { memoryMb: 2048 }, budget: { usd: 3 } };
  const { id: taskId } = await subtask('Round the totals', own);
  await subtask('Backport', { ref: 'release' });
  await api.post(`/tasks/${(await subtask('Given up')).id}/archive`);

  const { stdout, json } = await cli('batch', '--task', parent.id.slice(0, 8), '--detach', '--json');

  expect(stdout).toContain('"title":"Billing"');
  expect(json().spec.items).toMatchObject([{ key: 'round-the-totals', taskId, overrides: own }]);
  expect(reasonsOf(await preview({ taskId: parent.id }))).toEqual({
    'round-the-totals': expect.stringContaining('in work already'),
    backport: 'It starts from release, and the batch does not.',
  });
});

test('the CLI shows a dry run of a file and of issues, and names the line of a fault', async () => {
  await repo.issue('Totals');
  await repo.close(await repo.issue('Done'));
  const file = join(scratch(), 'backlog.yaml');
  const batch = (...args) => cli('batch', '--project', project.name, ...args);
  writeFileSync(
    file,
    'readyBy: 7:30\nbudget: { usd: 40 }\nitems:\n  - { key: export, prompt: Add an export. }\n',
  );

  const dry = await batch(file, '--issue', '1', '--issue', '2', '--budget', '25', '--dry-run');
  writeFileSync(file, 'items:\n  - key: export\n    prompt: Add an export.\n    needs: totals\n');
  const broken = await batch(file);
  const homeless = await cli('batch', '--repo', makeRepo({ 'a.txt': 'a' }).path, '--issue', '1', '--dry-run');
  const repeated = await cli('run', '--project', project.name, '--issue', '1', '--issue', '2');

  expect(dry.stdout).toMatch(/export +- +Add an export\. +- +claude\n1 +#1 +Totals/);
  for (const text of [
    'Skipped #2 (Done). It is closed.',
    'test: sleep 600',
    '$25.00',
    'at 07:30 (Asia/Tokyo)',
  ]) {
    expect(dry.stdout).toContain(text);
  }
  expect(broken).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`${file}:4:12: items.0.needs.0 names the unknown key "totals"`),
  });
  expect(homeless).toMatchObject({ code: 2, stderr: expect.stringContaining('has no project yet') });
  expect(await api.all('/projects')).toHaveLength(1);
  expect(repeated).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/--issue takes one value.*runtree batch/),
  });
  expect(await roots()).toEqual([]);
});

test('an editor previews a batch and starts it', async () => {
  await ready('Totals');
  const editor = await connectEditor(stack, api);
  const request = { project: project.name, label: 'ready', items: [{ key: 'docs', prompt: 'Document it.' }] };

  const plan = await editor.json('start_batch', { ...request, dryRun: true });
  const { id } = await editor.json('start_batch', request);
  await editor.client.close();

  expect(orderOf(plan)).toEqual(['docs', '1']);
  expect(await roots()).toMatchObject([{ id, triggerContext: { channel: 'mcp' } }]);
});

test("a schedule skips a night without issues, and takes a stranger's text only as a writer labelled it", async () => {
  const settings = ['--batch', 'ready', '--project', project.name, '--every', '52w', '--budget', '40'];
  const { id } = (await cli('triggers', 'add', 'schedule', ...settings, '--json')).json();
  const edited = await cli('triggers', 'edit', id, '--ready-by', '07:30');
  const night = () => api.post(`/triggers/${id}/run`);

  const quiet = await night();
  await ready('Totals');
  const eve = repo.as(world.eve);
  await eve.label(await eve.issue('Labelled by a template'), 'ready');
  await eve.edit(await ready('Edited', '', eve), { body: 'Something else' });
  await ready("A stranger's", '', eve);
  // A night later, the author's comments since the label are still nobody's word.
  repo.state.issues[3].labellings[0].at = new Date('2026-01-05T10:00:00Z');
  const first = await night();
  await ready('Export');
  const second = await night();
  const specOf = async ({ starts }) => (await api.get(`/runs/${starts[0].runId}`)).spec;

  expect(edited.stdout).toMatch(/a batch of the issues labelled ready[^]*Ready by +07:30/);
  expect(quiet).toMatchObject({ status: 'declined', reason: 'No open issue has the label ready.' });
  expect(await specOf(first)).toMatchObject({
    ...{ budgetUsd: 40, readyBy: expect.stringMatching(/T22:30:00/) },
    items: [{ key: '1' }, { key: '4', handover: { at: '2026-01-05T10:00:00.000Z' } }],
    skipped: [
      { key: '2', reason: expect.stringContaining('eve has no write access, and no writer labelled it') },
      { key: '3', reason: expect.stringContaining('changed since it was labelled') },
    ],
  });
  expect(orderOf(await specOf(second))).toEqual(['5']);
});

test('a schedule stops paying for an issue that two nights have tried, until its text changes', async () => {
  await ready('Impossible');
  const batch = { label: 'ready', verify: { test: 'true' } };
  const { id } = await api.post('/triggers', {
    kind: 'schedule',
    every: '52w',
    batch,
    projectIds: [project.id],
  });
  const night = () => api.post(`/triggers/${id}/run`);
  const ending = async ({ starts }) => (await api.handle({ id: starts[0].runId }).finished()).status;

  // Its agent has no key yet, which is not the issue's fault and costs nothing.
  expect(await ending(await night())).toBe('failed');
  await using _model = await scriptedModel(api, () => [say('I changed nothing')]);
  await ending(await night());
  await ending(await night());

  expect(await night()).toMatchObject({
    status: 'declined',
    reason: expect.stringContaining('2 scheduled batches have tried it'),
  });
  expect(orderOf(await preview({ label: 'ready' }))).toEqual(['1']);
  await repo.edit(1, { body: 'Here is how.' });
  expect(await night()).toMatchObject({ status: 'started' });
});

test('what a batch has published is in work, and its other issues are free', async () => {
  for (const title of ['Published', 'Failed']) await ready(title);
  const items = [
    { issue: 1, prompt: 'echo b > b.txt' },
    { issue: 2, prompt: 'exit 1' },
  ];
  const batch = await startBatch(api, items, { project });
  await batch.approve();
  await batch.finished();

  const plan = await preview({ label: 'ready' });
  const restarted = await api.post(`/runs/${batch.id}/restart`);

  expect(orderOf(plan)).toEqual(['2']);
  expect(reasonsOf(plan)).toEqual({ 1: expect.stringContaining('Its pull request is open') });
  expect(restarted.spec.items).toMatchObject([
    { key: '2', prompt: 'exit 1', overrides: { agent: 'command' } },
  ]);
});

test('a subtask whose work has landed is not done again', async () => {
  const { id: taskId } = await api.task('All of it', { project });
  await api.task('echo b > b.txt', { project, title: 'Lands', parentTaskId: taskId });
  const batch = await startBatch(api, [], { project, taskId, land: 'merge' });
  await batch.approve();
  await batch.itemIs('lands', 'landed');
  await batch.finished();

  expect(reasonsOf(await preview({ taskId }))).toEqual({ lands: 'Its work has landed.' });
});

test('a schedule that could never start its batch is refused', async () => {
  const trigger = { kind: 'schedule', every: '52w', batch: { label: 'ready' }, projectIds: [project.id] };
  const add = (changes) => api.post('/triggers', { ...trigger, ...changes });

  await expect(add({ projectIds: [(await api.project()).id] })).rejects.toThrow('has no forge');
  await expect(add({ batch: { label: 'ready', verify: {} } })).rejects.toThrow('nothing to verify');
  await expect(add({ overrides: { agent: 'qwen' } })).rejects.toThrow('no default model');
  await expect(add({ workflowName: 'change' })).rejects.toThrow('400 batch: cannot be given together');
});
