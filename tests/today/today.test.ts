import { newSigningSecret } from '../../domain/channel/kinds';
import { SECTIONS } from '../../domain/today/today';
import { startBatch } from '../support/batch';
import { receiver } from '../support/channels';
import { connectEditor } from '../support/editor';
import { forgeProxy } from '../support/forge-proxy';
import { startGitHub } from '../support/forges/github';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { addTrigger, saveWorkflow } from '../support/triggers';
import { until } from '../support/until';
import { sh, startWorkflow, workflowHandle } from '../support/workflow';

const ENDS = '\n  done: { kind: end }';
const FAILS = '\n  done: { kind: end, status: failed, message: "No luck" }';
const ASKS =
  '\n  review: { kind: human, message: "Ship?\\nruntree delete all", next: done }\n  done: { kind: end }';

let stack, api, project;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  api = await stack.newWorkspace();
  project = await api.project(makeRepo().clone('--bare').path);
});

const today = (query = '') => api.get(`/today${query}`);
const shown = async (query?) => {
  const read = await today(query);
  return SECTIONS.flatMap((section) =>
    read[section].map(({ title, state }) => `${section}: ${title} ${state}`),
  );
};
const start = (title, nodes, more = {}) => startWorkflow(api, nodes, { project, title, ...more });
const ended = async (...workflow) => (await start(...workflow)).finished();
const cli = (...args) => stack.cli(args, { env: { RUNTREE_TOKEN: api.token } });
const age = (interval) =>
  stack.sql(`SET session_replication_role = replica;
    UPDATE runs SET created_at = created_at - interval '${interval}', finished_at = finished_at - interval '${interval}'
    WHERE project_id = '${project.id}'`);

test("a task's attempts are one row, and so are a workflow's replays and restarts", async () => {
  const task = await api.start('exit 1', { project, title: 'Task' });
  const workflow = await start('Workflow', FAILS);
  await Promise.all([task.finished(), workflow.finished()]);
  const replay = await workflow.replay();
  await replay.finished();
  const restart = await (await api.startAt(`/runs/${replay.id}/restart`, {})).finished();
  await (await api.startAt(`/tasks/${task.taskId}/restart`, { prompt: 'echo a > new.txt' })).finished();

  expect(await today()).toMatchObject({
    failed: [{ id: workflow.id, runId: restart.id, attempts: 3, reason: expect.stringContaining('No luck') }],
    finished: [{ id: task.id, title: 'Task', state: 'done', attempts: 2, changes: { files: 1 } }],
  });
});

test('what waits for a person stays, a failure stays for a week, and the rest for a day', async () => {
  await Promise.all([ended('Fine', ENDS), ended('Broken', FAILS), (await start('Asks', ASKS)).at('review')]);
  const rejected = await start('Unwanted', ASKS);
  await rejected.decide('review', 'reject');
  await rejected.finished();
  const staying = ['ready: Asks approval', 'failed: Broken failed'];
  expect(await shown()).toEqual([...staying, 'finished: Unwanted rejected', 'finished: Fine done']);
  expect(await shown(`?projectId=${(await api.project(undefined, { name: 'blog' })).id}`)).toEqual([]);
  expect((await (await stack.newWorkspace()).get('/today')).ready).toEqual([]);

  await age('25 hours');
  expect(await shown()).toEqual(staying);
  await age('6 days');
  expect(await shown()).toEqual(staying.slice(0, 1));
});

test('a failure is dismissed until it fails again, and the terminal and an editor show what to do next', async () => {
  const broken = await ended('Broken', FAILS);
  const approval = await (await start('Asks', ASKS)).at('review');

  const { stdout } = await cli('today');
  expect(stdout.match(/(?<=^ *)runtree .*/gm)).toEqual([
    'runtree approvals',
    `runtree decide ${approval.id.slice(0, 8)} approve`,
    `runtree restart ${broken.id.slice(0, 8)}`,
  ]);
  const editor = await connectEditor(stack, api);
  expect(await editor.json('get_today').finally(() => editor.client.close())).toMatchObject({
    ready: { total: 1, rows: [{ title: 'Asks' }] },
    failed: { total: 1, rows: [{ runId: broken.id }] },
  });

  expect((await cli('dismiss', 'nothing')).stderr).toContain('names none of the failures');
  await cli('dismiss', broken.id.slice(0, 8));
  expect((await cli('today', '--json')).json()).toMatchObject({ ready: [{ title: 'Asks' }], failed: [] });
  await (await api.startAt(`/runs/${broken.id}/restart`, {})).finished();
  expect(await shown()).toContain('failed: Broken failed');
});

test('a schedule that keeps failing has one row, and a trial has none', async () => {
  const { id: workflowId } = await saveWorkflow(api, { nodes: FAILS, project });
  const schedule = await addTrigger(api, { kind: 'schedule', cron: '0 0 1 1 *', workflowId });
  for (const count of [1, 2, 3]) {
    await api.post(`${schedule.path}/run`, {});
    await until('its end', async () => (await schedule.runs())[count - 1]?.finishedAt);
  }
  const trial = await api.startAt(`/projects/${project.id}/trials`, {});

  expect(await today()).toMatchObject({
    failed: [{ runId: (await schedule.runs())[2].id }],
    working: [],
    finished: [],
  });
  await trial.finished();
});

test('a pull request is ready, with its findings, until it is merged, and stands for the failure on its issue', async () => {
  await using github = await startGitHub();
  const repo = await (await github.user('ann')).repo('cart');
  project = await repo.project(api, { name: 'cart' });
  await repo.issue('The total is wrong');
  const issue = { number: 1 };
  await ended('First try', FAILS, { issue });
  expect(await shown()).toEqual(['failed: First try failed']);

  const nodes = `
    work: ${sh('echo b > a.txt', 'next: test')}
    test: { kind: gate, run: 'true', next: done }
    done: { kind: end, gitWorkflow: pull_request }`;
  const { pullRequest } = await ended('Second try', nodes, { issue });
  expect(await today()).toMatchObject({
    ready: [
      {
        state: 'pull_request',
        issueNumber: 1,
        pullRequest: { url: pullRequest.url },
        findings: [{ text: 'Passed' }],
      },
    ],
    failed: [],
  });
  await age('30 days');
  expect(await shown()).toEqual(['ready: Second try pull_request']);

  await repo.merge(pullRequest.number);
  await stack.sql('UPDATE pull_requests SET read_due_at = now() WHERE project_id = $1', [project.id]);
  await until('the merge', async () => (await today()).landed.length > 0);
  expect(await shown()).toEqual(['landed: Second try landed']);
});

test('each item of a batch is one row, also once a later batch has taken it over', async () => {
  const items = {
    good: { title: 'Good', prompt: 'echo a > good.txt' },
    bad: { title: 'Bad', prompt: 'exit 1' },
    after: { title: 'After', prompt: 'true', needs: ['bad'] },
  };
  const batch = await startBatch(api, items, { project, land: 'merge' });
  const approval = await batch.approval();
  const failures = ['failed: Bad failed', 'failed: After blocked'];
  expect(await shown()).toEqual(['ready: Good offered', ...failures]);
  const [offered] = (await today()).ready;
  expect(offered).toMatchObject({ approval: { runId: approval.id }, batch: { id: batch.id, key: 'good' } });
  expect(offered.findings.at(-1)).toMatchObject({ text: 'Passed', names: ['test'] });

  expect((await batch.item('good')).changes).toEqual({ files: 1, additions: 1, deletions: 0 });

  await batch.approve();
  await batch.finished();
  const [landed] = (await today()).landed;
  const successor = workflowHandle(api, await api.post(`/runs/${batch.id}/batch/items/bad/retry`, {}));
  await successor.finished();

  expect(await shown()).toEqual([...failures, 'landed: Good landed']);
  expect(await today()).toMatchObject({
    failed: [{ attempts: 2, batch: { id: successor.id } }, { attempts: 0 }],
    landed: [{ id: offered.id, attempts: 1, at: landed.at }],
  });
});

test('a landing that the forge holds up needs a person, and an unverified tree is told at once, beside other failures', async () => {
  await using github = await startGitHub();
  await using hook = await receiver();
  const repo = await (await github.user('ann')).repo('cart');
  await repo.protect({ checks: ['ci'] });
  let moved;
  await using proxy = await forgeProxy(github.url, async (call) => {
    if (/^PUT .*\/merge$/.test(call)) moved ??= await repo.commit({ 'd.txt': 'd\n' });
  });
  const { id, forge } = await repo.project(api, { name: 'cart' });
  project = await api.patch(`/projects/${id}`, { forge: { ...forge, apiUrl: `${proxy.url}/api/v3` } });
  const channel = await api.post('/channels', {
    ...{ name: 'team', kind: 'webhook', credentials: { url: hook.url, signingSecret: newSigningSecret() } },
    digest: { time: new Date(Date.now() + 12 * 3_600_000).toISOString().slice(11, 16) },
  });
  const items = {
    good: { title: 'Good', prompt: 'echo a > good.txt' },
    bad: { title: 'Bad', prompt: 'exit 1' },
  };
  const batch = await startBatch(api, items, { project, land: 'merge' });
  await batch.approve();

  const held = await until('the landing to wait', async () => (await today()).ready[0], 100);
  expect(held).toMatchObject({
    state: 'pull_request',
    reason: expect.stringContaining('must pass: ci'),
    pullRequest: { number: 1 },
  });
  await repo.status((await batch.batch()).commit, 'success');
  await batch.finished();

  expect(await shown()).toEqual(['failed: Good landed_unverified', 'failed: Bad failed']);
  expect((await today()).failed[0].reason).toContain('HAS NOT BEEN VERIFIED');
  await until('the message', () => hook.calls.length > 0);
  expect(hook.calls[0].body.data.run.failure.code).toBe('landed_unverified');
  const log = (await api.get(`/channels/${channel.id}/notifications`)).items;
  expect(log.map(({ event }) => event)).toEqual(['run_failed', 'approval_needed']);
  await api.send('DELETE', `/channels/${channel.id}`);
}, 240_000);
