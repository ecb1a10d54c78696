// How long runs take to start.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { emptyRepo, makeRepo, type Repo } from '../tests/support/repo';
import { Stack } from '../tests/support/stack';
import { until } from '../tests/support/until';
import { startWorkflow } from '../tests/support/workflow';
import { runBare } from './floor';
import { interleaved, type Row, timed, times } from './measure';
import { untilCpuIsIdle } from './processes';
import { profile } from './profile';
import { msToFirstLine, untilIdle, watch } from './watch';

const HELLO = 'echo hello';
const BURST = 50;
const FILES = 500;

export async function history(): Promise<Row[]> {
  await using stack = await new Stack().up();
  const api = stack.admin;
  const long = repoWithCommits(50_000);
  const short = makeRepo(
    Object.fromEntries(times(FILES, (file) => [`${file}.txt`, long.read(`${file}.txt`)])),
  );
  const [deep, shallow] = await Promise.all(
    [long, short].map(async ({ path }) => api.task(HELLO, { project: await api.project(path) })),
  );
  const sides = { ours: () => msToFirstLine(api, deep), baseline: () => msToFirstLine(api, shallow) };
  const known = await interleaved({ rounds: 11, before: untilCpuIsIdle }, sides);
  const unfetched = await interleaved(
    { rounds: 5, warmUp: 0 },
    {
      ours: async () => msToFirstLine(api, await api.task(HELLO, { project: await api.project(long.path) })),
      // Without --no-local, git would only link the files.
      baseline: async () => (await timed(async () => long.clone('--no-local'))) + (await sides.baseline()),
    },
  );
  return [
    { what: 'First line with 50,000 commits, against one', unit: 'ms', ...known, target: { atMost: 1.3 } },
    {
      what: '… on a first run, against a clone and a start',
      unit: 'ms',
      ...unfetched,
      target: { atMost: 1.2 },
    },
  ];
}

function repoWithCommits(count: number): Repo {
  const repo = emptyRepo();
  const commit = (index: number): string =>
    `commit refs/heads/main\ncommitter Bench <bench@example.com> ${1e9 + index} +0000\ndata <<END\nChange ${index}\nEND\n` +
    `M 644 inline ${index % FILES}.txt\ndata <<END\nVersion ${index}\nEND\n`;
  const tag = (index: number): string =>
    `tag v${index}\nfrom refs/heads/main\ntagger Bench <bench@example.com> ${1e9 + index} +0000\ndata 0\n`;
  const input = times(count, (index) => commit(index) + (index % 250 === 0 ? `\n${tag(index)}` : ''));
  execFileSync('git', ['fast-import', '--quiet'], { cwd: repo.path, input: input.join('\n') });
  repo.git('reset', '--hard');
  return repo;
}

export async function burst(): Promise<Row[]> {
  await using stack = await new Stack(undefined, { RUNTREE_SLOTS: String(BURST) }).up();
  const api = stack.admin;
  const project = await api.project();
  const tasks = await Promise.all(times(BURST, () => api.task(HELLO, { project })));
  const startAll = async (): Promise<void> => {
    await Promise.all(tasks.map(({ id }) => api.post(`/tasks/${id}/runs`)));
    await untilIdle(api);
    // As the baseline removes its containers.
    await until('the sandboxes to be removed', async () => (await stack.resources()).length === 0);
  };
  const result = await interleaved(
    { rounds: 3, warmUp: 0, before: untilCpuIsIdle },
    {
      ours: () => timed(startAll),
      baseline: () => timed(() => Promise.all(times(BURST, () => runBare(HELLO)))),
    },
  );
  const shares = await profile(stack, BURST, startAll);
  assert.deepEqual((await api.get('/runs?status=failed,cancelled')).items, []);
  return [
    { what: `${BURST} trivial tasks at once`, unit: 'ms', ...result, target: { atMost: 2 } },
    ...shares,
  ];
}

/** Leaves 5,000 files of 10 KB, as a small `node_modules` would, and takes 20 s in all. */
const SETUP = `sleep 20 &
mkdir node_modules && head -c 50000000 /dev/urandom | split -b 10000 -a 4 - node_modules/
wait`;

export async function setup(): Promise<Row> {
  await using stack = await new Stack().up();
  const api = stack.admin;
  const repo = makeRepo({ 'package-lock.json': '{}' });
  const gate = (project): Promise<number> =>
    timed(async () => {
      const run = await startWorkflow(
        api,
        '\n  test: { kind: gate, run: test $(ls node_modules | wc -l) = 5000 }',
        { project },
      );
      await watch(api, run.id);
    });
  const newProject = () => api.project(repo.path, { setup: SETUP });
  const known = await newProject();
  await gate(known);

  const result = await interleaved(
    { rounds: 3, warmUp: 0 },
    {
      ours: () => gate(known),
      baseline: async () => gate(await newProject()),
    },
  );
  return {
    what: 'A gate after a 20 s setup that is cached',
    unit: 'ms',
    ...result,
    target: { atMost: 0.2 },
  };
}
