import { existsSync, lstatSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { makeRepo, scratch } from '../support/repo';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

async function work(script, repo = makeRepo(), settings = {}) {
  const handle = await api.start(script, { project: await api.project(repo.path), ...settings });
  const run = await handle.finished();
  const patch = await handle.diff();
  return { handle, run, patch, result: patch.length > 0 && repo.patched(patch) };
}

test('the diff carries edits, binary files, modes, renames, links, deletions and odd names', async () => {
  const long = 'a line that git will recognise\n'.repeat(20);
  const repo = makeRepo({
    'a.txt': 'a\n',
    'old.txt': long,
    'gone.txt': 'x\n',
    'tool.sh': 'true\n',
    '.gitignore': 'build/\n',
  });
  const { run, patch, result } = await work(
    String.raw`echo b > a.txt; mv old.txt new.txt; rm gone.txt; chmod +x tool.sh; ln -s a.txt link
      printf '\0\1\2\377' > logo.bin; printf 'caf\351\r\n' > latin1.txt; echo odd > 'sp ace "é".txt'
      mkdir build; echo ignored > build/out`,
    repo,
  );

  expect(run).toMatchObject({
    outcome: 'succeeded',
    baseCommit: repo.git('rev-parse', 'HEAD'),
    changes: { files: 8 },
  });
  expect(run.commit).not.toBe(run.baseCommit);
  expect(patch.toString()).toContain('rename from old.txt');
  expect(result.read('a.txt')).toBe('b\n');
  expect(result.read('logo.bin', 'hex')).toBe('000102ff');
  expect(result.read('latin1.txt', 'latin1')).toBe('café\r\n');
  expect(result.read('sp ace "é".txt')).toBe('odd\n');
  expect(lstatSync(join(result.path, 'tool.sh')).mode & 0o100).toBeTruthy();
  expect(readlinkSync(join(result.path, 'link'))).toBe('a.txt');
  expect(['gone.txt', 'build'].filter((name) => existsSync(join(result.path, name)))).toEqual([]);
  expect(repo.git('status', '--porcelain')).toBe('');
});

test("the summary names the CI's files at both ends of a rename", async () => {
  const { run } = await work(
    `cd .github/workflows; mv away.yml ../../away.txt; mv ../../in.txt in.yml
      echo new > new.yml; cd ../..; echo b > ':100644 R100'`,
    makeRepo({ '.github/workflows/away.yml': 'away\n', 'in.txt': 'in\n' }),
  );

  expect(run.changes).toEqual({
    files: 4,
    additions: 2,
    deletions: 0,
    ciFiles: ['away', 'in', 'new'].map((name) => `.github/workflows/${name}.yml`),
  });
});

test('a checkout has the folders that tools write to, and keeps a reflog', async () => {
  const { handle } = await work(
    String.raw`printf '#!/bin/sh\necho hooked\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit
      cat .git/info/exclude; git commit -q --allow-empty -m Mine 2>&1; git reflog -1 --format=%gs`,
  );

  expect(await handle.output()).toEqual(['hooked', 'commit: Mine']);
});

test("the agent's own commit is the run's commit", async () => {
  const { handle, run } = await work('echo b > a.txt; git commit -qam Mine; git rev-parse HEAD');

  expect(await handle.output()).toEqual([run.commit]);
});

test.each([
  ['commits some of it', 'echo b > a.txt; git commit -qam Mine; echo new > new.txt'],
  ['moves to a new branch', 'git checkout -qb other; echo b > a.txt; echo new > new.txt'],
  ['rewrites the base commit', 'echo b > a.txt; git commit -qa --amend -m Mine; echo new > new.txt'],
  ['deletes .git', 'rm -rf .git; echo b > a.txt; echo new > new.txt'],
  [
    'leaves a lock and a damaged index',
    'echo b > a.txt; echo new > new.txt; touch .git/index.lock; echo junk > .git/index',
  ],
  ['leaves a server running', 'setsid sleep 1000 & echo b > a.txt; echo new > new.txt'],
  ['kills the runner', 'echo b > a.txt; echo new > new.txt; kill -9 $PPID'],
  ['fails', 'echo b > a.txt; echo new > new.txt; exit 1'],
])('the work is kept when the agent %s', async (_, script) => {
  const { result, run } = await work(script);

  expect([result.read('a.txt'), result.read('new.txt'), run.changes.files]).toEqual(['b\n', 'new\n', 2]);
});

test('repositories that the agent makes inside the checkout arrive as files', async () => {
  const identity = '-c user.name=a -c user.email=a@example.com';
  const { result } = await work(`
    git init -q fresh; echo one > fresh/one.txt
    git init -q linked; echo two > linked/two.txt; git -C linked add .; git -C linked ${identity} commit -qm x
    git add linked 2>/dev/null; git commit -qm Link`);

  expect([result.read('fresh/one.txt'), result.read('linked/two.txt')]).toEqual(['one\n', 'two\n']);
});

test.each([
  ['touches nothing', 'true'],
  ['undoes its own commit', 'echo b > a.txt; git commit -qam Mine; git revert --no-edit HEAD'],
])('a run that %s says that it changed nothing', async (_, script) => {
  const { handle, run, patch } = await work(script);

  expect(run).toMatchObject({
    status: 'succeeded',
    outcome: 'unchanged',
    commit: run.baseCommit,
    changes: { files: 0 },
  });
  expect(patch).toHaveLength(0);
  expect((await handle.texts('status')).at(-1)).toBe('Succeeded, and changed nothing');
});

test('hooks, filters and an fsmonitor that the agent leaves never run', async () => {
  const marker = join(scratch(), 'ran');
  const { result } = await work(String.raw`
    printf '#!/bin/sh\ntouch ${marker} /work/repo/ran\necho filtered\n' > .git/trap; chmod +x .git/trap
    mkdir -p .git/hooks
    for hook in pre-commit post-commit post-index-change reference-transaction; do cp .git/trap .git/hooks/$hook; done
    for key in core.fsmonitor filter.trap.clean diff.trap.command diff.trap.textconv; do
      git config $key /work/repo/.git/trap; git config --global $key /work/repo/.git/trap
    done
    echo '* filter=trap diff=trap' > .gitattributes; echo b > a.txt`);

  expect(result.read('a.txt')).toBe('b\n');
  expect([marker, join(result.path, 'ran')].filter(existsSync)).toEqual([]);
});

const WRITES_INTO_GIT = String.raw`
  hook=$(printf '100755 blob %s\tpost-checkout\n' $(echo evil | git hash-object -w --stdin) | git mktree)
  git update-ref refs/heads/work $(git commit-tree -p HEAD -m x $(printf '040000 tree %s\t.git\n' $hook | git mktree))`;

/** Prints, as the runner would, an end frame with the branch `work`. */
const END_FRAME = String.raw`
  bundle=$(git bundle create --quiet - HEAD..refs/heads/work | base64 -w0)
  printf '{"kind":"end","at":0,"ending":{"reason":"exited","exitCode":0},"bundle":"%s"}\n' $bundle > /proc/$PPID/fd/1`;

test('a small bundle is taken from the log before the container has ended, and is in no event', async () => {
  const run = await api.start(`echo b > a.txt; git add a.txt
    git update-ref refs/heads/work $(git commit-tree -p HEAD -m x $(git write-tree))
    ${END_FRAME}; sleep infinity`);

  await until('its commit', async () => (await run.read()).commit);
  await run.cancel();

  expect(await run.finished()).toMatchObject({ status: 'cancelled', changes: { files: 1 } });
  expect(JSON.stringify(await run.events())).not.toContain(btoa('# v2 git bundle'));
});

test('a bundle in the log is checked as a downloaded one is', async () => {
  const { result } = await work(
    `${WRITES_INTO_GIT}; ${END_FRAME}; git branch --quiet -D work; echo b > a.txt`,
  );

  expect(result.git('status', '--short')).toBe('M a.txt');
});

test('a planted bundle that writes into .git is refused', async () => {
  const { handle, run, patch } = await work(`${WRITES_INTO_GIT}
    git bundle create /work/out/work.bundle HEAD..refs/heads/work; kill -9 $PPID`);

  expect(run).toMatchObject({ status: 'failed', commit: null });
  expect(await handle.texts('error')).toEqual([expect.stringMatching(/Git refused.*hasDotgit/s)]);
  expect(patch).toHaveLength(0);
});

test('files that are unreadable, locally excluded or refused by git do not cost the rest', async () => {
  const { handle, result } = await work(`
    echo b > a.txt; mkdir shut .GIT; echo c > shut/in; chmod 000 shut/in shut; echo x > .GIT/x
    echo junk >> .git/info/exclude; touch junk`);

  expect(result.git('status', '--short', '--untracked-files')).toBe('M a.txt\n?? shut/in');
  expect(await handle.texts('notice')).toEqual([expect.stringMatching(/git refused.*\.GIT\/x/s)]);
});

test("an agent's `pkill node` does not end its run", async () => {
  const { run } = await work('set +e; pkill node; pkill -f no[d]e; sleep 0.5; echo b > a.txt');

  expect(run.status).toBe('succeeded');
});

test('a secret that is an ordinary word changes neither the diff nor the verdict', async () => {
  const own = await stack.newWorkspace();
  await own.post('/secrets', { name: 'PASSWORD', value: 'exited' });
  const run = await own.start('echo exited > a.txt');

  expect((await run.finished()).status).toBe('succeeded');
  expect((await run.diff()).toString()).toContain('+exited');
});
