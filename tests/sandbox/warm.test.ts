import { randomBytes } from 'node:crypto';
import { Sandbox } from '../../activities/containers/sandbox';
import { PAUSE } from '../support/api';
import { makeRepo } from '../support/repo';
import { docker, Stack } from '../support/stack';
import { until } from '../support/until';

const stack = new Stack(undefined, { RUNTREE_WARM_SANDBOXES: '1' });
let api;
beforeAll(async () => {
  await stack.up();
  api = await stack.newWorkspace();
});
afterAll(() => stack.destroy());
afterEach(() => until('every sandbox to be removed', async () => (await stack.resources()).length === 0));

/** The one that waits, once it has that much memory. */
async function waiting(memoryMb = 4096) {
  return until('a warm sandbox', async () => {
    const [name] = await stack.warm();
    const found =
      name &&
      (await docker()
        .getContainer(name)
        .inspect()
        .catch(() => undefined));
    const fits = found?.State.Running && found.HostConfig.Memory === memoryMb * 1024 * 1024;
    return fits && { ...found, name, container: docker().getContainer(found.Id) };
  });
}

const wasWarm = async (run) => (await run.events()).find(({ data }) => data?.image).data.warm;

/** Kills the worker as it makes a write, which is then refused. */
async function killWorkerAt(write, start) {
  const worker = stack.pid('worker');
  await stack.sql(`CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(600); END $$;
    CREATE TRIGGER hold BEFORE ${write} FOR EACH ROW EXECUTE FUNCTION hold()`);
  const started = await start();
  const { pid } = await until('the held write', async () => {
    return (await stack.sql("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))[0];
  });
  process.kill(worker, 'SIGKILL');
  await stack.sql(`SELECT pg_terminate_backend(${pid}); DROP FUNCTION hold CASCADE`);
  return started;
}

test('a warm sandbox holds nothing until one run claims it, and goes with that run', async () => {
  const warm = await waiting();
  const exec = await warm.container.exec({ Cmd: ['find', '/work', '/tmp'], AttachStdout: true, Tty: true });
  const files = (await (await exec.start({ Tty: true })).toArray()).join('');
  expect(files.trim().split(/\s+/)).toEqual(['/work', '/tmp']);
  expect(warm.Mounts.map(({ Destination }) => Destination).sort()).toEqual([
    '/runtree/runtime',
    '/runtree/socket',
    '/work',
  ]);

  const project = await api.project();
  const runs = await Promise.all([1, 2].map((n) => api.start(`echo ${n} > mine; cat mine`, { project })));

  expect(await Promise.all(runs.map((run) => run.output()))).toEqual([['1'], ['2']]);
  const ids = await Promise.all(runs.map(async (run) => (await run.read()).containerId));
  expect(ids.filter((id) => id === warm.Id)).toHaveLength(1);
  await until('its removal', async () => (await stack.resources(`runtree.warm=${warm.name}`)).length === 0);
});

test("the pool follows a run's limits, and a warm sandbox is made as a cold one is", async () => {
  const limits = { memoryMb: 256, pids: 100, cpus: 0.5, outputMb: 2 };
  const settingsOf = async (run) => {
    const { Config, HostConfig, Image } = await run.container.inspect();
    const config = { ...Config, Hostname: undefined, Labels: undefined };
    const Mounts = HostConfig.Mounts.map(({ Type, Target, ReadOnly }) => ({ Type, Target, ReadOnly }));
    return { Image, config, ...HostConfig, Mounts };
  };
  const cold = await (await api.start(PAUSE, { limits })).paused();
  await waiting(256);
  const warm = await (await api.start(PAUSE, { limits })).paused();

  expect([await wasWarm(cold), await wasWarm(warm)]).toEqual([false, true]);
  expect(await settingsOf(warm)).toEqual(await settingsOf(cold));
  await Promise.all([cold.resume(), warm.resume()]);
});

test('the time limit counts from the job', async () => {
  const { State } = await waiting(256);
  await until('it to have waited', () => Date.now() - Date.parse(State.StartedAt) > 4000);

  const limits = { memoryMb: 256, pids: 100, cpus: 0.5, outputMb: 2, timeoutSeconds: 4 };
  const run = await api.start('echo in time', { limits });

  expect([await run.output(), await wasWarm(run)]).toEqual([['in time'], true]);
  await api.start('true');
});

test.each([
  ['killed', ({ container }) => container.kill()],
  ['paused', ({ container }) => container.pause()],
  ['removed', ({ container }) => container.remove({ force: true })],
])('one that was %s costs a run nothing', async (_, harm) => {
  const task = await api.task('echo fine');
  const warm = await waiting();
  await harm(warm);

  const run = await api.startAt(`/tasks/${task.id}/runs`);

  expect(await run.output()).toEqual(['fine']);
  await until('its removal', async () => (await stack.resources(`runtree.warm=${warm.name}`)).length === 0);
});

test('a worker that is killed after the claim leaves the sandbox to its run, which starts once', async () => {
  const warm = await waiting();

  const run = await killWorkerAt('UPDATE OF container_id ON runs', () => api.start('echo once'));

  expect(await run.output()).toEqual(['once']);
  expect((await run.read()).containerId).toBe(warm.Id);
});

test("a worker that comes late leaves a working agent's files alone", async () => {
  const run = await (await api.start(`echo mine > ~/.npmrc; ${PAUSE}; cat ~/.npmrc`)).paused();
  const engine = { docker: docker(), installId: stack.record.installId };

  await new Sandbox({ engine }, { id: run.id, turn: 1 }).handOver([
    { path: '/work/home/.npmrc', content: 'late' },
  ]);
  await run.resume();

  expect((await run.output()).at(-1)).toBe('mine');
});

test('what a worker was starting when it was killed is never claimed, and is removed', async () => {
  await waiting();
  await killWorkerAt('UPDATE OF is_started ON warm_sandboxes', async () =>
    (await api.start('true')).finished(),
  );
  const [{ name }] = await stack.sql(
    "UPDATE warm_sandboxes SET created_at = now() - interval '1 hour' WHERE NOT is_started RETURNING name",
  );

  await until('its removal', async () => (await stack.resources(`runtree.warm=${name}`)).length === 0);
  expect((await waiting()).name).not.toBe(name);
});

test('a long history is sent along, and the work is kept when somebody removes the container', async () => {
  const project = await api.project(makeRepo({ 'big.bin': randomBytes(3_000_000) }).path);
  const warm = await waiting();
  const run = await (await api.start(`git fsck; echo partial > a.txt; ${PAUSE}`, { project })).paused();

  await warm.container.remove({ force: true });

  expect((await run.finished()).status).toBe('failed');
  expect((await run.diff()).toString()).toContain('+partial');
});
