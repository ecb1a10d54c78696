import { randomBytes } from 'node:crypto';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { rotateIfFull } from '../../cli/stack/logs';
import { PAUSE } from '../support/api';
import { smallDisk } from '../support/disk';
import { makeRepo } from '../support/repo';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { sh, startWorkflow } from '../support/workflow';

let stack, api, home;
beforeAll(async () => {
  stack = new Stack();
  home = smallDisk(stack.home, 300);
  await stack.up();
  api = await stack.newWorkspace();
});
afterAll(() => stack.destroy().finally(() => home.unmount()));
afterEach(() => until('every sandbox to be removed', async () => (await stack.resources()).length === 0));

const DISK_FULL = {
  outcome: 'error',
  failure: { code: 'disk_full', message: expect.stringMatching(/RUNTREE_HOME is full.*Free some space/) },
};

const engineIs = (state) =>
  until(`the engine to be ${state}`, async () => (await api.get('/engines')).engines[0].state === state);

/** One folder of the home on a disk of its own, as on a worker whose servers are elsewhere. */
function apart(folder) {
  const disk = smallDisk(join(stack.home, folder), 8);
  return { ...disk, [Symbol.dispose]: disk.unmount };
}

test('a repository that does not fit among the mirrors fails tasks and workflows with that reason', async () => {
  using mirrors = apart('mirrors');
  const project = await api.project(makeRepo({ 'large.bin': randomBytes(10_000_000) }).path);

  const runs = [
    await api.start('true', { project }),
    await startWorkflow(api, `\n  a: ${sh('true')}`, { project }),
  ];

  expect(await Promise.all(runs.map((run) => run.finished()))).toMatchObject([DISK_FULL, DISK_FULL]);
  // What was fetched in vain must not take the room of the rest.
  const small = await api.project(makeRepo({ 'a.bin': randomBytes(2_000_000) }).path);
  expect(await (await api.start('echo fits', { project: small })).output()).toEqual(['fits']);
});

test('a log that there is no room to copy stays whole', () => {
  using spare = apart('spare');
  const log = join(spare.path, 'api.log');
  writeFileSync(log, Buffer.alloc(4_000_000));

  rotateIfFull(log, 5);

  expect([statSync(log).size, existsSync(`${log}.1`)]).toEqual([4_000_000, false]);
});

test('work that the worker has no room to verify is saved once it has, and other runs wait until then', async () => {
  using scratch = apart('tmp');
  const project = await api.project();
  const run = await (await api.start(`echo partial > a.txt; ${PAUSE}`, { project })).paused();
  let queued;
  {
    using full = scratch.fill();
    await run.resume();

    expect(await run.finished()).toMatchObject(DISK_FULL);
    await engineIs('low_disk');
    queued = await api.start('echo later', { project });
    expect((await api.get(`/runs/${queued.id}`)).queue.reason).toContain('short of disk');
    expect((await api.get('/health')).checks).toContainEqual({
      name: 'disk',
      status: 'failed',
      detail: expect.stringMatching(/RUNTREE_HOME has 0 MB free and needs 1 MB/),
    });
  }

  expect(await queued.output()).toEqual(['later']);
  await until('the sweep', async () => (await stack.resources()).length === 0);
  expect((await run.diff()).toString()).toContain('+partial');
});

test('while Postgres and Temporal have no room either, a run waits and loses nothing', async () => {
  const LINES = 20_000;
  const run = await (await api.start(`${PAUSE}; seq ${LINES}; echo b > a.txt`)).paused();
  const projectId = (await api.project()).id;
  {
    using full = home.fill();
    await run.resume();
    await run.container.wait();

    const task = {
      projectId,
      title: 'Large',
      agent: 'command',
      prompt: randomBytes(200_000).toString('hex'),
    };
    expect(await api.send('POST', '/tasks', task)).toMatchObject({
      status: 503,
      body: { detail: expect.stringContaining('is full') },
    });
    // Longer than an error that nothing explains is tried again.
    const filledAt = Date.now();
    await until('the retries to be over', () => Date.now() > filledAt + 10_000);
    await stack.signal('worker', 'SIGKILL');
    await until('the supervisor to have tried a restart', () => Date.now() > filledAt + 12_000);
  }

  expect(await run.finished()).toMatchObject({ status: 'succeeded', changes: { files: 1 } });
  expect(await run.texts('output')).toEqual([
    'paused',
    ...Array.from({ length: LINES }, (_, at) => String(at + 1)),
  ]);
  expect(await (await api.start('echo back')).output()).toEqual(['back']);
});
