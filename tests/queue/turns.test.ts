// The queue as users meet it, on an engine with one slot.
import { flatten } from '../../domain/run/tree';
import { PAUSE } from '../support/api';
import { connectEditor } from '../support/editor';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow, workflowFile, workflowHandle } from '../support/workflow';
import { choose, fact, field, fill, press, shows, started, submit, useBrowser } from '../web/browser';

const { open } = useBrowser();
let stack, api, project;
beforeAll(async () => (stack = await new Stack(undefined, { RUNTREE_SLOTS: '1' }).up()));
beforeEach(async () => {
  api = await stack.newWorkspace();
  project = await api.project(undefined, { verify: { test: 'true' } });
});
afterEach(async () => {
  const unfinished = () => api.all('/runs?parentRunId=none&status=queued,running,waiting');
  for (const { id } of await unfinished()) await api.send('POST', `/runs/${id}/cancel`);
  await until('an empty engine', async () => (await unfinished()).length === 0);
});
afterAll(() => stack.destroy());

const cli = async (as, ...args) => (await stack.cli(args, { env: { RUNTREE_TOKEN: as.token } })).stdout;
const holdSlot = async () => (await api.start(PAUSE, { project })).paused();
const placesOf = (...runs) =>
  Promise.all(runs.map(async ({ id }) => (await api.get(`/runs/${id}`)).queue?.place));

async function fire(settings) {
  const trigger = await api.postAnother('/triggers', { kind: 'schedule', every: '100d', ...settings });
  const { starts } = await api.post(`/triggers/${trigger.id}/run`, {});
  return workflowHandle(api, { id: starts[0].runId });
}

test("another workspace's run goes before 40 of one project, and is told only its place", async () => {
  const holder = await holdSlot();
  const task = await api.task(PAUSE, { project, priority: 'high' });
  const forty = [];
  while (forty.length < 40) forty.push(await api.post(`/tasks/${task.id}/runs`));
  const other = await stack.newWorkspace();

  const run = await other.post(`/tasks/${(await other.task('true', { priority: 'low' })).id}/runs`);

  expect(run.queue).toEqual({ place: 1, reason: null });
  expect(await placesOf(forty[0], forty[39])).toEqual([2, 41]);
  expect((await api.get('/runs?limit=1')).items[0].queue.place).toBe(41);
  expect((await other.get('/today')).working).toMatchObject([{ reason: 'Next in the queue.' }]);
  expect(await cli(other, 'runs')).toContain('queued (place 1)');

  await holder.resume();
  expect(await other.handle(run).finished()).toMatchObject({ status: 'succeeded', queue: null });
  const first = await api.handle(forty[0]).paused();
  expect((await first.read()).startedAt >= (await other.handle(run).read()).finishedAt).toBe(true);
});

test("a person's start and a begun tree's next step go before triggers and a batch's new items", async () => {
  const source = workflowFile(`
    check: { kind: gate, if: 'true', next: first }
    first: ${sh(PAUSE, 'next: second')}
    second: ${sh('true')}`);
  const { id: workflowId } = await api.post('/workflows', { source, projectId: project.id });
  const batch = await api.post('/batches', {
    ...{ projectId: project.id, agent: 'command', concurrency: 2 },
    items: ['a', 'b'].map((key) => ({ key, prompt: PAUSE })),
  });
  const agentsOf = async ({ id }) =>
    flatten(await api.get(`/runs/${id}/tree`)).filter(({ kind }) => kind === 'agent');
  const item = await until('one item to work, and one to wait', async () => {
    const agents = await agentsOf(batch);
    return agents.some(({ engine }) => engine) && agents.find(({ queue }) => queue);
  });
  const begun = await fire({ workflowId });
  const first = await begun.at('first', 'queued');
  const person = await api.start('true', { project });
  expect(await placesOf(person, item, first, begun)).toEqual([1, 2, 3, 3]);

  await api.handle(batch).cancel();
  const working = await api.handle(first).paused();
  const fresh = await (await fire({ workflowId })).at('first', 'queued');
  await working.resume();

  const { startedAt } = await (await api.handle(fresh).paused()).read();
  expect(await begun.node('second')).toMatchObject({ status: 'succeeded' });
  expect((await begun.node('second')).finishedAt <= startedAt).toBe(true);
});

test('a priority comes from the start, the trigger or the definition, and passes to steps and successors', async () => {
  await holdSlot();
  const priorityOf = async (run) => (await run.read()).priority;
  const task = await api.task('true', { project, priority: 'low' });
  const usual = await api.startAt(`/tasks/${task.id}/runs`);
  const urgent = await api.startAt(`/tasks/${task.id}/runs`, { priority: 'high' });
  const triggered = await fire({ taskId: task.id, priority: 'normal' });
  expect(await Promise.all([urgent, triggered, usual].map(priorityOf))).toEqual(['high', 'normal', 'low']);
  expect(await placesOf(urgent, triggered, usual)).toEqual([1, 2, 3]);
  await urgent.cancel();
  expect((await api.post(`/runs/${urgent.id}/replay`, {})).priority).toBe('high');
  expect(await api.send('POST', `/runs/${urgent.id}/priority`, { priority: 'low' })).toMatchObject({
    status: 409,
  });

  const nodes = `\n  work: ${sh('true')}`;
  const started = await startWorkflow(api, nodes, { project, head: 'priority: low', priority: 'high' });
  expect(await priorityOf(started)).toBe('high');
  await started.cancel();
  const tree = await startWorkflow(api, nodes, { project, head: 'priority: low' });
  expect(await tree.at('work', 'queued')).toMatchObject({ priority: 'low', queue: { place: 4 } });

  expect(await cli(api, 'priority', tree.id, 'high')).toContain('has high priority. Number 2 in the queue.');
  const editor = await connectEditor(stack, api);
  const lowered = await editor.json('set_priority', { run: triggered.id.slice(0, 8), priority: 'low' });
  await editor.client.close();
  expect(lowered).toMatchObject({ priority: 'low', queue: 'Number 4 in the queue.' });
  await tree.cancel();
  await tree.finished();
  for (const successor of ['replay', 'restart']) {
    const next = workflowHandle(api, await api.post(`/runs/${tree.id}/${successor}`, {}));
    expect((await next.at('work', 'queued')).priority).toBe('high');
  }

  const flags = ['--project', project.id, '--agent', 'command', '--priority', 'high', '--detach', '--json'];
  expect(JSON.parse(await cli(api, 'run', 'true', ...flags)).priority).toBe('high');
  const batch = { projectId: project.id, agent: 'command', items: [{ prompt: 'true' }], priority: 'low' };
  expect((await api.post('/batches', batch)).priority).toBe('low');
});

test("a run's page follows its place, and changes its priority", async () => {
  await holdSlot();
  await api.start('true', { project });
  const run = await api.start('true', { project });
  const page = await open(api, `/runs/${run.id}`);
  await shows(page, 'Number 2 in the queue.');

  await press(page, 'Change priority');
  await submit(page, 'Save', { Priority: 'high' });
  await shows(page, 'Next in the queue.');
  expect(await fact(page, 'Priority').innerText()).toBe('High');

  const others = await (await stack.newWorkspace()).start('true');
  await shows(page, 'Number 2 in the queue.');

  const task = await open(api, `/tasks/${(await run.read()).taskId}`);
  await shows(task, 'Number 2 in the queue.');
  await others.cancel();
  await shows(task, 'Next in the queue.');
});

test('each form that starts work gives it a priority', async () => {
  await holdSlot();
  const parent = await api.task('true', { project });
  await api.task('true', { project, parentTaskId: parent.id });
  await api.post('/workflows', { source: workflowFile('\n  done: { kind: end }') });
  const dialogAt = async (path, name) => {
    const page = await open(api, path);
    await press(page, name);
    return page;
  };
  const priorityOfStart = async (page) => {
    const run = await started(page, api, () => submit(page, 'Start', { Priority: 'high' }));
    return (await run.read()).priority;
  };

  const task = await dialogAt('/tasks', 'New task');
  await choose(task, 'A plain task');
  await fill(task, { Prompt: 'true', Agent: 'command' });
  await task.getByText('More settings').click();
  expect(await priorityOfStart(task)).toBe('high');
  expect(await priorityOfStart(await dialogAt(`/tasks/${parent.id}`, 'Run as a batch'))).toBe('high');
  expect(await priorityOfStart(await dialogAt('/workflows', 'Run'))).toBe('high');

  const trigger = await dialogAt('/triggers', 'New trigger');
  await fill(trigger, { Cron: '0 22 1 1 *', Prompt: 'Tidy up', Priority: 'low' });
  await field(trigger, project.name).check();
  await submit(trigger, 'Create');
  await shows(fact(trigger, 'Priority'), 'low');
});
