import { randomBytes } from 'node:crypto';
import { MB } from '../../domain/common/text';
import { RUNTIME } from '../../images/layout';
import { ARCHIVE } from '../../images/runner/setup-cache';
import { tooLargeAmong } from '../../images/runner/work/too-large';
import { PAUSE } from '../support/api';
import { alteredImage } from '../support/image';
import { makeRepo, scratch } from '../support/repo';
import { sharedStack } from '../support/stack';

let api;
beforeAll(async () => (api = await (await sharedStack()).newWorkspace()));

const EDIT = 'echo partial > a.txt';
const limits = { diskMb: 20 };
const fill = (file, size = '30M') => `fallocate --length ${size} ${file}`;

async function expectStopped(run, message) {
  const { status, failure, taskId } = await run.finished();
  expect({ status, failure }).toEqual({
    status: 'failed',
    failure: {
      code: 'disk_limit',
      message: expect.stringMatching(message),
      nextSteps: [{ action: 'edit', of: 'task', id: taskId, field: 'limits.diskMb' }],
    },
  });
}

test.each([
  [
    'large folders',
    `mkdir -p build/x ~/.cache; echo build > .gitignore; ${fill('build/x/1', '6M')}; ${fill('build/x/2', '6M')}
     ${fill('~/.cache/1', '5M')}; ${fill('~/.cache/2', '5M')}; sleep 1000`,
    /22 MB, past its 20 MB.*largest: build\/x \(12 MB\), ~\/\.cache \(10 MB\)\. .*raise its disk limit/,
  ],
  ['many empty files', 'mkdir ~/many; cd ~/many; seq 6000 | xargs touch; sleep 1000', /~\/many \(2\d MB\)/],
  [
    'a folder that cannot be read, just before the end',
    `mkdir ~/shut; exec 3> ~/shut/$'\\xff'; chmod 0 ~/shut; ${fill('/dev/fd/3')}`,
    /~\/shut\/. \(30 MB\)/,
  ],
  [
    'a deleted file that is still open',
    `exec 3> gone; rm gone; ${fill('/dev/fd/3')}; sleep 1000`,
    /deleted files that are still open \(30 MB\)/,
  ],
])('the disk limit holds against %s, and the edits are kept', async (_, script, message) => {
  const run = await api.start(`${EDIT}; ${script}`, { limits });

  await expectStopped(run, message);
  expect((await run.diff()).toString()).toContain('+partial');
});

test('the worker stops an agent that has stopped the runner', async () => {
  const script = `${EDIT}; ${PAUSE}; kill -STOP $PPID; ${fill('~/hoard', '1G')}; sleep 1000`;
  const run = await (await api.start(script, { limits })).paused();
  await run.resume();

  await expectStopped(run, /~\/hoard \(1 GB\)/);
  expect((await run.diff()).toString()).toContain('+partial');
});

test('the limit holds for a setup', async () => {
  const project = await api.project(makeRepo().path, { setup: `${fill('tool')}; sleep 1000` });

  await expectStopped(await api.start('true', { project, limits }), /tool \(30 MB\)/);
});

test.each(['true', 'sleep 1000'])('the checkout counts towards the limit, before `%s`', async (rest) => {
  const project = await api.project(makeRepo({ 'data.bin': randomBytes(15 * MB) }).path);
  const run = await api.start(`${fill('~/more', '10M')}; ${rest}`, { project, limits });

  await expectStopped(run, /data\.bin \(15 MB\), ~\/more \(10 MB\)/);
});

test("an image's own volume counts too", async () => {
  const image = await alteredImage('install --directory --owner 1000 /data\nVOLUME /data');
  const project = await api.project(makeRepo().path, { image });

  await expectStopped(await api.start(fill('/data/rows'), { project, limits }), /\/data\/rows \(30 MB\)/);
});

const COUNT = `node ${RUNTIME}/runner.js disk-use`;

test('counting leaves a shut folder as it is', async () => {
  const script = `mkdir -m 0 ~/shut; stat -c %z ~/shut; ${COUNT} > /dev/null; stat -c %z ~/shut`;

  const [before, after] = await (await api.start(script)).output();

  expect(Date.parse(before)).not.toBeNaN();
  expect(after).toBe(before);
});

test("the worker's count leaves out the archive of a setup's result, and what the sandbox was sent", async () => {
  const setup = `${fill(ARCHIVE)}; ${COUNT} > ~/counted`;
  const project = await api.project(makeRepo({ 'data.bin': randomBytes(5 * MB) }).path, { setup });

  const [counted] = await (await api.start('cat ~/counted', { project })).output();

  expect(Math.round(JSON.parse(counted).bytes / MB)).toBe(5);
});

test('links, holes and files that have gone again do not count', async () => {
  const script = `cd; ${fill('one', '12M')}; ln one two; ln -s one three; truncate --size 1G holes
    for round in 1 2 3 4 5; do ${fill('passing', '5M')}; rm passing; done`;

  expect((await (await api.start(script, { limits })).finished()).status).toBe('succeeded');
});

test('saving copies no more than a patch could hold, and names the rest', async () => {
  const project = await api.project(makeRepo({ 'data.db': 'rows\n', 'a.txt': 'a\n' }).path);
  const script = `${EDIT}; echo new > b.txt; mkdir dumps; truncate --size 300M data.db dumps/{1..3}`;
  const run = await api.start(script, { project });

  expect(await run.finished()).toMatchObject({
    changes: { files: 2 },
    failure: {
      code: 'work_too_large',
      message: expect.stringMatching(/except for data\.db, dumps\/3, dumps\/2/),
    },
  });
});

test('any number of files can be moved, but only so many added', () => {
  const paths = Array.from({ length: 100_002 }, (_, index) => `new/${index}`);
  const found = (count) => new Map(paths.slice(0, count).map((path) => [`old/${path}`, { size: 0 }]));

  expect(tooLargeAmong(scratch(), paths, found(paths.length))).toEqual([]);
  expect(tooLargeAmong(scratch(), paths, found(1))).toHaveLength(1);
});
