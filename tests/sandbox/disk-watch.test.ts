import { isShort, reasonToStop } from '../../domain/sandbox/disk-space';
import { DiskWatch } from '../../domain/sandbox/disk-watch';

const MB = 2 ** 20;
const GB = 2 ** 30;
const disk = (freeBytes, bytes = 100 * GB, files = {}) => ({
  bytes,
  freeBytes,
  files: 0,
  freeFiles: 0,
  ...files,
});
const use = (bytes) => ({ bytes, largest: [{ name: 'build', bytes }] });

test.each([
  ['a small disk with little free', disk(200 * MB, GB), false],
  ['a small disk with less than a tenth free', disk(100 * MB, GB), true],
  ['a large disk with a small share free', disk(3 * GB, 4000 * GB), false],
  ['a large disk with less than 2 GB free', disk(1.9 * GB, 4000 * GB), true],
  ['a disk with few inodes', disk(50 * GB, 100 * GB, { files: 6_000_000, freeFiles: 90_000 }), true],
])('whether %s is short', (_, space, expected) => {
  expect(isShort(space)).toBe(expected);
});

test('as a disk runs short, large runs are stopped before the others', () => {
  const reasons = (free) =>
    [use(5 * GB), use(50 * MB)].map((each) => reasonToStop(each, disk(free), 20_480)?.reason);

  expect(reasons(1.5 * GB)).toEqual([undefined, undefined]);
  expect(reasons(900 * MB)).toEqual(['disk_full', undefined]);
  expect(reasons(60 * MB)).toEqual(['disk_full', undefined]);
  expect(reasons(40 * MB)).toEqual(['disk_full', 'disk_full']);
});

function watching(options = {}) {
  const sandbox = { bytes: 0, now: 0 };
  const countFiles = jest.fn(async () => use(sandbox.bytes));
  const watch = new DiskWatch({
    limitMb: undefined,
    recountMs: 1000,
    now: () => sandbox.now,
    countFiles,
    ...options,
  });
  const see = async (...frees) => {
    for (const free of frees) {
      watch.look(disk(free));
      await watch.counted();
    }
    return watch.look(disk(frees.at(-1)))?.reason;
  };
  return { sandbox, countFiles, watch, see };
}

test('files are counted only once the disk has lost as much as the run has left, which is 20 GB by default', async () => {
  const { sandbox, countFiles, see } = watching();
  sandbox.bytes = 5 * GB;

  expect(await see(90 * GB, 71 * GB)).toBeUndefined();
  expect(countFiles).not.toHaveBeenCalled();
  expect(await see(69 * GB, 55 * GB)).toBeUndefined();
  expect(countFiles).toHaveBeenCalledTimes(1);

  sandbox.bytes = 21 * GB;
  expect(await see(53 * GB)).toBe('disk_limit');
});

test("a neighbour's deletions do not hide a run's growth", async () => {
  const apart = watching();
  apart.sandbox.bytes = 22 * GB;
  expect(await apart.see(90 * GB, 79 * GB, 90 * GB, 79 * GB)).toBe('disk_limit');

  const atOnce = watching();
  atOnce.sandbox.bytes = 22 * GB;
  expect(await atOnce.see(90 * GB, 90 * GB)).toBeUndefined();
  atOnce.sandbox.now = 1001;
  expect(await atOnce.see(90 * GB)).toBe('disk_limit');
});

test('a fast writer is stopped without waiting for a slow count', () => {
  const { watch } = watching({ countFiles: () => new Promise(() => {}) });

  const reasons = [90 * GB, 30 * GB, 400 * MB].map((free) => watch.look(disk(free))?.reason);

  expect(reasons).toEqual([undefined, undefined, 'disk_full']);
});

test('a small run goes on beside a neighbour that has taken nearly all the room at once', async () => {
  const { sandbox, watch, see } = watching();
  sandbox.bytes = MB;

  expect([90 * GB, 100 * MB, 100 * MB].map((free) => watch.look(disk(free)))).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(await see(100 * MB)).toBeUndefined();
  expect(await see(10 * MB)).toBe('disk_full');
});

test('shut folders are opened only once the disk has lost more than the limit for good', async () => {
  const { countFiles, see } = watching();

  await see(90 * GB, 75 * GB, 90 * GB, 75 * GB, 50 * GB);

  expect(countFiles.mock.calls).toEqual([[false], [true]]);
});

test.each([
  [50, 'disk_limit', 1],
  [undefined, undefined, 0],
])(
  'at the end, a limit of %s MB gives %s, though the disk has lost nothing',
  async (limitMb, reason, counts) => {
    const { sandbox, countFiles, watch } = watching({ limitMb });
    sandbox.bytes = 60 * MB;

    expect((await watch.lookAtEnd(disk(90 * GB)))?.reason).toBe(reason);
    expect(countFiles).toHaveBeenCalledTimes(counts);
  },
);

test("the worker's margin leaves room for saving the work", async () => {
  const { sandbox, see } = watching({ limitMb: 100, marginMb: 512 });
  sandbox.bytes = 400 * MB;
  expect(await see(90 * GB, 89 * GB)).toBeUndefined();
  sandbox.bytes = 700 * MB;
  expect(await see(88 * GB)).toBe('disk_limit');
});
