import { readFileSync } from 'node:fs';
import { DEFAULT_IMAGE } from '../../activities/containers/image';
import { isAlive } from '../../cli/stack/pid-file';
import { PAUSE } from '../support/api';
import { bash, say, scriptedModel } from '../support/model';
import { docker, Stack } from '../support/stack';
import { until } from '../support/until';

let stack, api;
beforeAll(async () => {
  stack = await new Stack().up();
  api = await stack.newWorkspace();
});
afterAll(() => stack.destroy());
afterEach(() => until('every sandbox to be removed', async () => (await stack.resources()).length === 0));

const LINES = 20_000;

/** Prints the first half slowly enough to be interrupted, and the second when the test says so. */
const NUMBERED = `echo start >> starts.txt
for from in $(seq 1 100 10000); do seq $from $((from + 99)); sleep 0.02; done
until [ -e /tmp/resume ]; do sleep 0.05; done
seq 10001 ${LINES}`;

async function printing() {
  const run = await api.start(NUMBERED);
  await until(
    'the first lines',
    async () => (await api.get(`/runs/${run.id}/events?after=100&limit=1`)).items.length,
  );
  run.container = await run.findContainer();
  return run;
}

async function expectWhole(run) {
  expect((await run.finished()).status).toBe('succeeded');
  const events = await run.events();
  expect(events.map(({ seq }) => seq)).toEqual(events.map((_, index) => index + 1));
  expect(await run.texts('output')).toEqual(Array.from({ length: LINES }, (_, index) => String(index + 1)));
  expect((await run.diff()).toString().match(/^\+start$/gm)).toHaveLength(1);
}

test.each(['worker', 'api', 'temporal', 'postgres'])(
  'each of 20,000 lines is stored once, in order, when the %s is killed',
  async (name) => {
    const run = await printing();

    await stack.signal(name, 'SIGKILL');
    await run.resume();

    await expectWhole(run);
  },
);

test('a frozen worker that wakes while another is following adds nothing', async () => {
  const run = await printing();
  const frozen = stack.pid('worker');
  process.kill(frozen, 'SIGSTOP');
  await using second = stack.startWorker();
  await second.ready;
  await run.printed('10000');

  process.kill(frozen, 'SIGCONT');
  await run.resume();

  await expectWhole(run);
});

test('a frozen worker that wakes after the run has ended changes nothing', async () => {
  const run = await printing();
  const frozen = stack.pid('worker');
  process.kill(frozen, 'SIGSTOP');
  {
    await using second = stack.startWorker();
    await second.ready;
    await run.resume();
    await run.finished();
  }
  const before = [await run.read(), await run.events()];

  process.kill(frozen, 'SIGCONT');
  // Only the woken worker is left to run this.
  expect(await (await api.start('echo awake')).output()).toEqual(['awake']);

  expect([await run.read(), await run.events()]).toEqual(before);
  await expectWhole(run);
});

test('a second worker that starts mid-run leaves the run untouched', async () => {
  const run = await printing();
  const { StartedAt } = (await run.container.inspect()).State;
  await using second = stack.startWorker();
  await second.ready;

  expect((await run.container.inspect()).State).toMatchObject({ Running: true, StartedAt });
  await run.resume();
  await expectWhole(run);
});

test('a worker killed between creating the container and recording it starts one container, once', async () => {
  const filters = {
    type: ['container'],
    label: [`runtree.install=${stack.record.installId}`, 'runtree.run'],
  };
  const stream = await docker().getEvents({ filters });
  const actions = [];
  const worker = stack.pid('worker');
  // The trigger holds the worker's write back until the worker is dead, and then refuses it.
  await stack.sql(`CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(600); END $$;
    CREATE TRIGGER hold BEFORE UPDATE OF container_id ON runs FOR EACH ROW EXECUTE FUNCTION hold()`);
  stream.on('data', (chunk) => actions.push(...String(chunk).matchAll(/"Action":"(create|start)"/g)));

  // No warm sandbox has this limit.
  const run = await api.start('echo once', { limits: { pids: 999 } });
  const [{ pid }] = await until('the held write', async () => {
    const held = await stack.sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'");
    return held.length > 0 && held;
  });
  process.kill(worker, 'SIGKILL');
  await stack.sql(`SELECT pg_terminate_backend(${pid}); DROP FUNCTION hold CASCADE`);

  expect(await run.output()).toEqual(['once']);
  stream.destroy();
  expect(actions.map(([, action]) => action)).toEqual(['create', 'start']);
});

test('a run that is accepted while Temporal is away starts when it is back', async () => {
  const temporal = stack.pid('temporal');
  process.kill(temporal, 'SIGSTOP');
  const run = await api.start('echo delivered');
  expect((await run.read()).status).toBe('queued');

  await stack.crash('temporal');

  expect(await run.output()).toEqual(['delivered']);
});

test('a cancellation that is accepted while Temporal is away stops the container', async () => {
  const run = await (await api.start(PAUSE)).paused();
  process.kill(stack.pid('temporal'), 'SIGSTOP');
  await run.cancel();

  await stack.crash('temporal');

  expect((await run.finished()).status).toBe('cancelled');
});

describe('while the stack is stopped', () => {
  afterEach(async () => stack.pid('up') ?? (await stack.up()));

  test('by Ctrl-C, an agent keeps calling its model, and the next start picks the run up', async () => {
    const wait = 'until [ -e /tmp/resume ]; do sleep 0.05; done; echo b > a.txt';
    await using model = await scriptedModel(api, [bash(wait), say('Done alone')]);
    const run = await api.start('Work', { agent: 'claude' });
    await until('the tool call', async () => (await run.texts('tool_call')).length);
    run.container = await run.findContainer();

    await stack.signal('up', 'SIGINT');
    expect(['api', 'worker', 'temporal', 'postgres'].filter((name) => stack.pid(name))).toEqual([]);
    await run.resume();
    expect((await run.container.wait()).StatusCode).toBe(0);
    expect(model.requests).toHaveLength(2);
    await stack.up();

    expect(await run.finished()).toMatchObject({
      status: 'succeeded',
      output: 'Done alone',
      changes: { files: 1 },
    });
  });

  test('a container that is removed fails its run with that reason, and its edits are kept', async () => {
    const run = await (await api.start(`echo partial > a.txt; ${PAUSE}`)).paused();

    await stack.signal('up', 'SIGINT');
    await run.container.remove({ force: true });
    await stack.up();

    expect((await run.finished()).failure).toEqual({
      code: 'container_lost',
      message: expect.stringContaining('was removed'),
    });
    expect((await run.diff()).toString()).toContain('+partial');
  });

  test('by `down`, nothing runs, and the next start keeps the work of the agents that it stopped', async () => {
    const run = await (await api.start(`echo partial > a.txt; ${PAUSE}`)).paused();
    const pids = ['up', 'api', 'worker', 'temporal', 'postgres'].map((name) =>
      Number(readFileSync(`${stack.home}/pids/${name}.pid`, 'utf8')),
    );

    expect((await stack.cli(['down'])).stdout).toContain('So did 1 agent');

    expect(pids.filter(isAlive)).toEqual([]);
    expect(
      await docker().listContainers({ filters: { label: [`runtree.install=${stack.record.installId}`] } }),
    ).toEqual([]);
    await stack.up();
    expect((await run.finished()).failure).toEqual({
      code: 'interrupted',
      message: expect.stringContaining('runtree down'),
    });
    expect((await run.diff()).toString()).toContain('+partial');
  });

  test('by killing its supervisor, the next start replaces the servers that were left', async () => {
    const run = await printing();
    const postgres = stack.pid('postgres');

    await stack.signal('up', 'SIGKILL');
    await stack.up();
    await run.resume();

    expect(stack.pid('postgres')).not.toBe(postgres);
    await expectWhole(run);
  });
});

test("the sweep removes this install's orphaned containers", async () => {
  const runId = crypto.randomUUID();
  const orphan = await docker().createContainer({
    name: `runtree-${stack.record.installId}-${runId}`,
    Image: DEFAULT_IMAGE,
    Cmd: ['true'],
    Labels: { 'runtree.install': stack.record.installId, 'runtree.run': runId },
    HostConfig: { NetworkMode: 'none' },
  });

  await until('the sweep', async () => (await stack.resources()).length === 0);

  await expect(orphan.inspect()).rejects.toThrow('no such container');
});
