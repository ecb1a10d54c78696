import { rmSync } from 'node:fs';
import { emptyRepo, makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

const outputOn = async (project, script, settings = {}) =>
  (await api.start(script, { project, ...settings })).output();
const failureOn = async (project, settings = {}) =>
  (await (await api.start('true', { project, ...settings })).finished()).failure;

test("a run is based on the remote's default branch, even where main exists too", async () => {
  const repo = makeRepo({ 'a.txt': 'main\n' });
  repo.git('checkout', '-b', 'dev');
  repo.commit({ 'a.txt': 'dev\n' });
  const script = 'cat a.txt; git branch --show-current; git rev-list --count HEAD';

  expect(await outputOn(await api.project(repo.path), script)).toEqual(['dev', 'dev', '2']);
  expect(await outputOn(await api.project(repo.path, { baseBranch: 'main' }), script)).toEqual([
    'main',
    'main',
    '1',
  ]);
});

test('each run sees the latest commit, and a ref may be a tag or a commit', async () => {
  const repo = makeRepo({ 'a.txt': 'one\n' });
  const project = await api.project(repo.path);
  repo.git('tag', '--annotate', '--message=First', 'v1');
  const second = repo.commit({ 'a.txt': 'two\n' });
  expect(await outputOn(project, 'cat a.txt', { ref: 'v1' })).toEqual(['one']);
  repo.commit({ 'a.txt': 'three\n' });

  for (const ref of [null, 'origin/main', 'refs/heads/main']) {
    expect(await outputOn(project, 'cat a.txt', { ref })).toEqual(['three']);
  }
  expect(await outputOn(project, 'cat a.txt', { ref: second })).toEqual(['two']);
});

test('a shallow clone can be a project', async () => {
  const origin = makeRepo();
  origin.commit({ 'a.txt': 'b\n' });
  const shallow = origin.clone('--depth=1', '--no-local');
  const run = await api.start('cat a.txt; echo c > a.txt', { project: await api.project(shallow.path) });

  expect(await run.output()).toEqual(['b']);
  expect(origin.patched(await run.diff()).read('a.txt')).toBe('c\n');
});

test('a repository that has gone, a missing branch and an empty repository each have their own failure', async () => {
  const gone = makeRepo();
  const project = await api.project(gone.path);
  expect(await failureOn(project, { ref: 'nope' })).toMatchObject({
    code: 'branch_missing',
    message: expect.stringMatching(/no branch or tag nope; its branches include main.*base branch/),
  });
  expect(await failureOn(project, { ref: 'f'.repeat(40) })).toMatchObject({ code: 'branch_missing' });

  rmSync(gone.path, { recursive: true });
  expect(await failureOn(project)).toMatchObject({
    code: 'repo_unreachable',
    message: expect.stringContaining("project's repository address"),
  });
  expect(await failureOn(await api.project(emptyRepo().path))).toMatchObject({
    code: 'repo_empty',
    message: expect.stringContaining('Push a first commit'),
  });
  expect(await stack.resources()).toEqual([]);
});

describe('submodules', () => {
  function nestedRepos() {
    const [inner, library, app] = [
      makeRepo({ 'inner.txt': 'inner\n' }),
      makeRepo({ 'lib.txt': 'pinned\n' }),
      makeRepo(),
    ];
    library.git('submodule', 'add', inner.path, 'inner');
    library.commit();
    app.git('submodule', 'add', `../${library.path.split('/').at(-1)}`, 'vendor/lib');
    app.commit();
    library.commit({ 'lib.txt': 'newer\n' });
    return { inner, app };
  }

  test('are checked out at their pinned commits, nested ones too, and change nothing', async () => {
    const run = await api.start('cat vendor/lib/lib.txt vendor/lib/inner/inner.txt; git status --short', {
      project: await api.project(nestedRepos().app.path),
    });

    expect(await run.output()).toEqual(['pinned', 'inner']);
    expect([(await run.read()).outcome, await run.texts('notice')]).toEqual(['unchanged', []]);
  });

  test('changes inside one are left aside, and leave its pin alone', async () => {
    const script = 'echo b > a.txt; cd vendor/lib; echo mine > lib.txt; git commit -qam Mine';
    const run = await api.start(script, { project: await api.project(nestedRepos().app.path) });

    expect((await run.finished()).changes.files).toBe(1);
    expect(await run.texts('notice')).toEqual([
      expect.stringContaining('In the submodule vendor/lib: 1 file'),
    ]);
    expect((await api.get(`/runs/${run.id}/diff?aside=1`)).toString()).toContain('-pinned\n+mine\n');
  });

  test('one that cannot be fetched is named', async () => {
    const { inner, app } = nestedRepos();
    rmSync(inner.path, { recursive: true });

    expect(await failureOn(await api.project(app.path))).toMatchObject({
      code: 'repo_unreachable',
      message: expect.stringContaining('The submodule vendor/lib/inner could not be fetched'),
    });
  });
});
