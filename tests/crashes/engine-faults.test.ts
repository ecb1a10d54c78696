import { statfsSync } from 'node:fs';
import { DEFAULT_IMAGE } from '../../activities/containers/image';
import { openDatabase } from '../../store/database';
import { insertPart, keepPartForGood, selectParts } from '../../store/parts';
import { PAUSE } from '../support/api';
import { smallDisk } from '../support/disk';
import { secondEngine } from '../support/machine';
import { scratch } from '../support/repo';
import { docker, Stack } from '../support/stack';
import { until } from '../support/until';

let disk, engine, stack, api;
beforeAll(async () => {
  const { Size } = await docker().getImage(DEFAULT_IMAGE).inspect();
  // Docker needs the room twice while it loads the image.
  disk = smallDisk(scratch(), Math.ceil((2.5 * Size) / 2 ** 20));
  engine = await secondEngine(disk.path);
  // Jest gives each suite its own copy of the environment.
  process.env.TEST_DOCKER_HOST = engine.host;
  stack = await new Stack().up();
  api = await stack.newWorkspace();
}, 600_000);
afterAll(async () => {
  try {
    await engine.start();
    await stack.destroy();
  } finally {
    await engine?.stop();
    disk.unmount();
  }
});

const halfDone = async (rest = '') => (await api.start(`echo partial > a.txt; ${PAUSE}; ${rest}`)).paused();

const engineIs = (state) =>
  until(`the engine to be ${state}`, async () => (await api.get('/engines')).engines[0].state === state);

async function expectRecovery() {
  await until('every sandbox to be removed', async () => (await stack.resources()).length === 0);
  expect(await (await api.start('echo b > a.txt')).finished()).toMatchObject({
    status: 'succeeded',
    changes: { files: 1 },
  });
}

test.each(['stop', 'crash'])(
  'an engine that is restarted after a %s interrupts its run, whose work is kept',
  async (end) => {
    const run = await halfDone();

    await engine[end]();
    await engine.start();

    expect(await run.finished()).toMatchObject({ outcome: 'error', failure: { code: 'interrupted' } });
    await expectRecovery();
    expect(await run.texts('output')).toEqual(['paused']);
    expect((await run.diff()).toString()).toContain('+partial');
  },
);

test('an engine that is short of disk gives up the parts that no run has used lately', async () => {
  const db = openDatabase(stack.record.databaseUrl);
  const [{ name }] = (await api.get('/engines')).engines;
  const keys = async () => (await selectParts(db, name, 'test/')).map(({ key }) => key);
  try {
    for (const key of ['test/ahead', 'test/idle']) await insertPart(db, name, { key, volume: key }, 86_400);
    await db.part.updateMany({ data: { usedAt: new Date(Date.now() - 2 * 3600_000) } });
    await keepPartForGood(db, name, 'test/ahead');
    await insertPart(db, name, { key: 'test/recent', volume: 'recent' }, 86_400);

    using full = disk.fill({ reserveToo: false });

    await until('a part to go', async () => (await keys()).length < 3);
    expect(await keys()).toEqual(['test/ahead', 'test/recent']);
  } finally {
    await db.$disconnect();
  }
  await engineIs('ready');
});

const DISK_FULL = {
  outcome: 'error',
  failure: { code: 'disk_full', message: expect.stringMatching(/Docker engine's disk.*Free some space/) },
};

test.each([
  ["but for root's reserve", false],
  ['to the last block', true],
])(
  'a disk that is full %s stops the working runs, whose work is saved later, and keeps the others queued',
  async (_, reserveToo) => {
    const working = await halfDone();
    let queued;
    {
      using full = disk.fill({ reserveToo });

      expect(await working.finished()).toMatchObject(DISK_FULL);
      await engineIs('low_disk');
      queued = await api.start('echo later');
      expect((await api.get(`/runs/${queued.id}`)).queue.reason).toContain('short of disk');
    }

    expect(await queued.output()).toEqual(['later']);
    await expectRecovery();
    expect((await working.diff()).toString()).toContain('+partial');
  },
);

test('a run that is filling the disk is stopped with its work kept, and its neighbour goes on', async () => {
  const neighbour = await halfDone();
  const { blocks, bavail, bsize } = statfsSync(disk.path);
  const run =
    await api.start(`echo partial > a.txt; fallocate --length ${Math.round(bavail - blocks / 10) * bsize} hoard
    while head -c 2M /dev/zero >> hoard; do sleep 0.05; done`);

  expect((await run.finished()).failure).toMatchObject({
    code: 'disk_full',
    message: expect.stringMatching(/ran short.*The largest: hoard/),
  });
  expect((await run.diff()).toString()).toContain('+partial');
  await neighbour.resume();
  expect((await neighbour.finished()).status).toBe('succeeded');
  await expectRecovery();
});

/** Between two of the runner's looks. */
const hoardIn = (folder) => `echo partial > a.txt; kill -STOP $PPID
  for size in 64M 1M 4K; do
    while fallocate --length $size ${folder}/hoard-$((++count)) 2> /dev/null; do :; done
  done
  kill -CONT $PPID`;

test.each(['~', '.'])(
  'a sandbox that fills the disk at once in %s sheds that, and its work is saved',
  async (folder) => {
    const run = await api.start(hoardIn(folder));

    expect(await run.finished()).toMatchObject(DISK_FULL);
    await expectRecovery();
    expect((await run.diff()).toString()).toContain('+partial');
  },
);

test('a sandbox that has nothing to shed is removed, and the stack recovers with no help', async () => {
  const run = await api.start(hoardIn('.git'));

  expect(await run.finished()).toMatchObject(DISK_FULL);
  await expectRecovery();
  expect(await run.texts('error')).toContainEqual(expect.stringContaining('its changes are lost'));
});
