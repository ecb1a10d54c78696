import { DEFAULT_IMAGE } from '../../activities/containers/image';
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

const DISK_FULL = {
  outcome: 'error',
  failure: { code: 'disk_full', message: expect.stringMatching(/Docker engine's disk.*Free some space/) },
};

test.each([
  ["but for root's reserve", false],
  ['to the last block', true],
])(
  'a disk that is full %s fails runs with that reason, and their work is saved later',
  async (_, reserveToo) => {
    const failing = await halfDone('seq 100000 > numbers.txt');
    const unsaved = await halfDone('true');
    {
      using full = disk.fill({ reserveToo });
      await Promise.all([failing.resume(), unsaved.resume()]);
      const runs = [failing, unsaved, await api.start('true')];

      expect(await Promise.all(runs.map((run) => run.finished()))).toMatchObject(runs.map(() => DISK_FULL));
    }

    await expectRecovery();
    for (const run of [failing, unsaved]) expect((await run.diff()).toString()).toContain('+partial');
  },
);

const hoardIn = (folder) => `echo partial > a.txt
  for size in 64M 1M 4K; do
    while fallocate --length $size ${folder}/hoard-$((++count)) 2> /dev/null; do :; done
  done`;

test('a sandbox that fills the disk with what is not its work sheds that, and its work is saved', async () => {
  const run = await api.start(hoardIn('~'));

  expect(await run.finished()).toMatchObject(DISK_FULL);
  await expectRecovery();
  expect((await run.diff()).toString()).toContain('+partial');
});

test('a sandbox whose work fills the disk is removed, and the stack recovers with no help', async () => {
  const run = await api.start(hoardIn('.'));

  expect(await run.finished()).toMatchObject(DISK_FULL);
  await expectRecovery();
  expect(await run.texts('error')).toContainEqual(expect.stringContaining('its changes are lost'));
});
