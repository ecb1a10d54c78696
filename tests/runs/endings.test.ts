import { DEFAULT_IMAGE } from '../../activities/containers/image';
import { PAUSE } from '../support/api';
import { alteredImage } from '../support/image';
import { say, scriptedModel } from '../support/model';
import { docker, sharedStack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';

let stack, api, bystander;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
  bystander = await docker().createContainer({
    Image: DEFAULT_IMAGE,
    Cmd: ['sleep', 'infinity'],
    Labels: { 'runtree.install': 'another', 'runtree.run': crypto.randomUUID() },
    HostConfig: { NetworkMode: 'none' },
  });
  await bystander.start();
});
afterAll(() => bystander.remove({ force: true }));

// However a run ends, nothing of ours is left, and nothing of anyone else's is touched.
afterEach(async () => {
  await until('the sandbox to be removed', async () => (await stack.resources()).length === 0);
  expect((await bystander.inspect()).State.Running).toBe(true);
});

const EDIT = 'echo partial > a.txt';

describe('a run that fails says why, and keeps its edits', () => {
  test.each([
    ['command_failed', 'exit 3', {}, /exited with code 3/],
    ['timeout', 'while true; do echo busy; sleep 0.1; done', { timeoutSeconds: 2 }, /2 s.*its timeout/],
    ['timeout', 'kill -STOP $PPID; sleep 1000', { timeoutSeconds: 2 }, /2 s.*its timeout/],
    ['idle_timeout', 'echo once; sleep 1000', { idleSeconds: 1 }, /nothing for 1 s.*its idle limit/],
    ['out_of_memory', 'tail /dev/zero', { memoryMb: 128 }, /128 MB.*its memory limit/],
    ['output_limit', 'yes', { outputMb: 1 }, /1 MB.*its output limit/],
    ['output_limit', 'cat /dev/zero > /proc/$PPID/fd/1', { outputMb: 1 }, /1 MB.*its output limit/],
    ['interrupted', 'kill -9 $PPID', {}, /killed before the agent ended/],
  ])('%s: %s', async (code, script, limits, message) => {
    const run = await api.start(`${EDIT}; ${script}`, { limits });

    expect(await run.finished()).toMatchObject({
      status: 'failed',
      failure: { code, message: expect.stringMatching(message) },
    });
    expect((await run.diff()).toString()).toContain('+partial');
    expect((await run.texts('status')).at(-1)).toContain(`Failed (${code})`);
  });
});

test('output without a newline counts as activity', async () => {
  const run = await api.start('for i in $(seq 15); do printf .; sleep 0.2; done', {
    limits: { idleSeconds: 2 },
  });

  expect((await run.finished()).status).toBe('succeeded');
});

test('an agent that recovers from losing a process to the memory limit succeeds', async () => {
  const run = await api.start('tail /dev/zero || echo recovered', { limits: { memoryMb: 128 } });

  expect((await run.finished()).status).toBe('succeeded');
});

describe("a project's own image", () => {
  const runOn = async (image, settings = {}) =>
    (await api.start('true', { project: await api.project(undefined, { image }), ...settings })).finished();

  test('that is missing is named', async () => {
    expect((await runOn('acme/absent:1')).failure).toEqual({
      code: 'image_missing',
      message: expect.stringMatching(/acme\/absent:1.*Pull or build/),
    });
  });

  test.each(['git', 'bash'])('without %s is unusable', async (program) => {
    const run = await runOn(await alteredImage(`rm "$(command -v ${program})"`));

    expect(run.failure).toEqual({
      code: 'image_unusable',
      message: expect.stringContaining(`has no ${program}`),
      nextSteps: [expect.objectContaining({ of: 'project', field: 'image' })],
    });
  });

  test('whose agent exits 0 in silence has reported no result', async () => {
    await using model = await scriptedModel(api, [say('Never asked')]);
    const image = await alteredImage('ln -sf /bin/true /usr/local/bin/claude');

    expect(await runOn(image, { agent: 'claude' })).toMatchObject({
      image,
      costUsd: 0,
      failure: { code: 'no_result' },
    });
    expect(model.requests).toEqual([]);
  });
});

describe('cancelling', () => {
  test('ends an agent that ignores SIGTERM, and keeps its edits', async () => {
    const run = await (await api.start(`trap '' TERM; ${EDIT}; ${PAUSE}`)).paused();

    await run.cancel();

    expect(await run.finished()).toMatchObject({ status: 'cancelled', outcome: null, failure: null });
    expect((await run.diff()).toString()).toContain('+partial');
    expect((await api.get(`/tasks/${run.taskId}/runs`)).items).toHaveLength(1);
    expect((await run.cancel()).status).toBe('cancelled');
  });

  test('just as the agent exits gives one final status, which agrees with the answer', async () => {
    for (const waitForExit of [false, true]) {
      const run = await (await api.start(PAUSE)).paused();
      const exited = run.container.wait();
      await run.resume();
      if (waitForExit) await exited;

      const answer = await api.send('POST', `/runs/${run.id}/cancel`);

      expect((await run.finished()).status).toBe(answer.status === 200 ? 'cancelled' : 'succeeded');
      expect(await run.texts('status')).toHaveLength(3);
    }
  });

  test('while the sandbox is being prepared leaves nothing behind', async () => {
    const run = await api.start('sleep 1000');
    await until('the run to start', async () => (await run.read()).status === 'running');

    await run.cancel();

    expect((await run.finished()).status).toBe('cancelled');
  });

  test('a run that has ended is refused', async () => {
    const run = await api.start('true');
    await run.finished();

    expect(await api.send('POST', `/runs/${run.id}/cancel`)).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining('already ended as succeeded') },
    });
  });
});

describe('in Temporal', () => {
  test('runs are found by project, task and kind', async () => {
    const run = await (await api.start('true')).finished();
    await using temporal = await temporalOf(stack);
    const query = `RuntreeProject = '${run.projectId}' AND RuntreeTask = '${run.taskId}' AND RuntreeKind = 'agent'`;

    const found = await until('the run to be listed', async () => {
      for await (const { workflowId } of temporal.workflow.list({ query })) return workflowId;
    });

    expect(found).toBe(run.id);
  });

  test.each([
    ['terminate', { status: 'failed', failure: { code: 'terminated' } }],
    ['cancel', { status: 'cancelled' }],
  ])("an operator's %s settles the run and keeps its edits", async (action, expected) => {
    const run = await (await api.start(`${EDIT}; ${PAUSE}`)).paused();
    await using temporal = await temporalOf(stack);

    await temporal.workflow.getHandle(run.id)[action]();

    expect(await run.finished()).toMatchObject(expected);
    expect((await run.diff()).toString()).toContain('+partial');
  });
});
