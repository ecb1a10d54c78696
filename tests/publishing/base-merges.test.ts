import { randomBytes } from 'node:crypto';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

const SECRET = randomBytes(12).toString('hex');

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
  await api.post('/secrets', { name: 'DEPLOY', value: SECRET });
});

/** Since `feature` left it, main has gained all that would stop an agent's own work. */
async function diverged({ onFeature = {}, onMain = {} } = {}) {
  const repo = makeRepo({ 'a.txt': 'a\n', 'test/a.sh': 'true\n', 'logo.bin': '\0a' });
  repo.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},lib`);
  repo.write({ 'lib/.keep': '' }).git('commit', '--message=Pin');
  repo.git('checkout', '-b', 'feature');
  repo.commit({ 'feature.txt': 'mine\n', ...onFeature });
  repo.git('checkout', 'main');
  repo.git('update-index', '--cacheinfo', `160000,${'2'.repeat(40)},lib`);
  repo.commit({
    'test/a.sh': 'echo stricter\n',
    '.github/workflows/ci.yml': 'on: push\n',
    'fixture.txt': `${SECRET}\nghp_${randomBytes(18).toString('hex')}\n`,
    'big.bin': randomBytes(1_500_000),
    ...onMain,
  });
  return { repo, project: await api.project(repo.path) };
}

const CLASH = { onFeature: { 'a.txt': 'ours\n' }, onMain: { 'a.txt': 'theirs\n' } };

/** Work that begins at a commit is meant for the base, as a revision's is. */
const work = ({ repo, project }, script, ref = repo.git('rev-parse', 'feature')) =>
  startWorkflow(
    api,
    `
    fix: ${sh(script, 'limits: { bundleMb: 1 }, next: test')}
    test: { kind: gate, run: 'true', protect: [test], next: ship }
    ship: { kind: end, gitWorkflow: branch, branch: feature }`,
    { project, ref },
  );
const filesIn = (patch) => String(patch).match(/(?<=^diff --git a\/)\S+/gm);

test.each([
  ['a merge that is not committed', 'git fetch -q; git merge origin/main; echo both > a.txt'],
  ['a rebase', 'git rebase main; echo both > a.txt; git add a.txt; GIT_EDITOR=true git rebase --continue'],
])('%s is pushed as a merge, and only its resolution counts as work', async (_, script) => {
  const { repo, project } = await diverged(CLASH);
  const parents = repo.git('rev-parse', 'feature', 'main');
  const run = await work({ repo, project }, `set +e; ${script}`);

  expect(await run.finished()).toMatchObject({ failure: null, changes: { files: 1, merged: 'main' } });
  expect(repo.git('rev-parse', 'feature^@')).toBe(parents);
  expect(repo.git('log', '-1', '--format=%s', 'feature')).toBe('Merge branch main');
  expect(repo.git('diff', '--name-only', 'main', 'feature')).toBe('a.txt\nfeature.txt');
  expect(String(await run.diff())).toMatch(/-ours\n-=======\n-theirs\n.*\n\+both\n$/);
  expect((await api.get(`/runs/${run.id}/left-aside`)).items).toEqual([]);
});

test('a clean merge is pushed, though its diff is empty', async () => {
  const { repo, project } = await diverged();
  const run = await work({ repo, project }, 'git merge -q main');

  expect(await run.path()).toEqual(['fix:succeeded', 'test:succeeded', 'ship:succeeded']);
  expect([filesIn(await run.diff()), repo.git('rev-parse', 'feature^2')]).toEqual([
    null,
    repo.git('rev-parse', 'main'),
  ]);
  const applied = await stack.cli(['apply', run.id], { cwd: repo.path, env: { RUNTREE_TOKEN: api.token } });
  expect([applied.code, applied.stderr]).toEqual([2, expect.stringContaining('has merged main')]);
});

test('to work that is meant for another branch, all that the base brings is a change', async () => {
  const { repo, project } = await diverged({ onMain: { 'big.bin': '' } });
  const run = await work({ repo, project }, 'git merge -q main', 'feature');

  expect((await run.finished()).failure.code).toBe('protected_path');
  expect(filesIn(await api.handle(await run.node('fix')).diff())).toContain('test/a.sh');
});

test.each([
  ['protected_path', 'git checkout HEAD test', ['test/a.sh']],
  ['secret_in_work', 'head -1 fixture.txt > copy.txt', ['copy.txt']],
  ['ci_unapproved', 'echo "# mine" >> .github/workflows/ci.yml', ['.github/workflows/ci.yml']],
])("what an agent slips into the merge's own commit is still stopped as %s", async (code, script, files) => {
  const { repo, project } = await diverged();
  const before = repo.git('rev-parse', 'feature');
  const run = await work({ repo, project }, `git merge -q --no-commit main; ${script}`);

  expect((await run.finished()).failure.code).toBe(code);
  expect(filesIn(await api.handle(await run.node('fix')).diff())).toEqual(files);
  expect(repo.git('rev-parse', 'feature')).toBe(before);
});

test("a commit from inside a pull request that the base has merged counts as the agent's own work", async () => {
  const repo = makeRepo({ 'test/a.sh': 'strict\n' });
  repo.git('branch', 'feature');
  repo.git('checkout', '-b', 'merged');
  const weakened = repo.commit({ 'test/a.sh': 'true\n' });
  repo.commit({ 'test/a.sh': 'strict\n', 'b.txt': 'b\n' });
  repo.git('checkout', 'main');
  repo.git('merge', '--no-ff', '--message=Merge', 'merged');
  const run = await work(
    { repo, project: await api.project(repo.path) },
    `git merge -q --no-ff ${weakened}; echo c > c.txt`,
  );

  expect((await run.finished()).failure.code).toBe('protected_path');
});

test.each([
  ['a.txt', CLASH, 'git merge main || git commit -qam Merged'],
  ['logo.bin', { onFeature: { 'logo.bin': '\0b' }, onMain: { 'logo.bin': '\0c' } }, 'git merge main || true'],
])('a conflict that is left in %s fails the run', async (file, sides, script) => {
  const { project } = await diverged(sides);
  const run = await api.start(script, { project, ref: 'feature', gitWorkflow: 'branch' });

  expect(await run.finished()).toMatchObject({
    branch: null,
    failure: { code: 'merge_conflict', message: expect.stringContaining(`unresolved in ${file}`) },
  });
});

test('a follow-up that only catches up with the base has changed nothing', async () => {
  const repo = makeRepo();
  const first = await api.start('true', { project: await api.project(repo.path), gitWorkflow: 'branch' });
  await first.finished();
  repo.commit({ 'b.txt': 'b\n' });
  const run = await api.startAt(`/runs/${first.id}/follow-up`, { prompt: 'git pull -q; cat b.txt' });

  expect(await run.output()).toEqual(['b']);
  expect(await run.read()).toMatchObject({ outcome: 'unchanged', branch: null });
});
