import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

async function work(script, settings = {}) {
  const repo = makeRepo({ 'a.txt': 'a\n', '.gitignore': '.env\n' });
  const handle = await api.start(script, { project: await api.project(repo.path), ...settings });
  return { repo, handle, run: await handle.finished() };
}

const EDIT = 'echo b > a.txt; echo new > new.txt';
const COMMIT = 'git add -A 2>/dev/null; git commit -qm Work';

test.each([
  [
    'the worktree .claude/worktrees/fix',
    `git worktree add -q .claude/worktrees/fix; cd .claude/worktrees/fix; echo b > a.txt; ${COMMIT}; echo new > new.txt`,
  ],
  ['the branch fix', `git checkout -qb fix; ${EDIT}; ${COMMIT}; git tag v1; git checkout -q main`],
  ['stash@{0} (On main: mine)', `${EDIT}; echo key > .env; git stash -q --all -m mine`],
])('work that lies only in %s is the work', async (place, script) => {
  const { repo, handle, run } = await work(script);
  const result = repo.patched(await handle.diff());

  expect(run).toMatchObject({ outcome: 'succeeded', message: null, changes: { files: 2 } });
  expect([result.read('a.txt'), result.read('new.txt')]).toEqual(['b\n', 'new\n']);
  expect(await handle.texts('notice')).toEqual([
    `The checkout is unchanged, so the work is taken from ${place}.`,
  ]);
});

test('work in several places is named, and each can be fetched whole', async () => {
  const secret = crypto.randomUUID();
  await api.post('/secrets', { name: 'KEY', value: secret });
  const { repo, handle, run } = await work(
    `git worktree add -q /tmp/outside; echo outside > /tmp/outside/a.txt; head -c 2000000 <(yes) > /tmp/outside/big.log
     git checkout -qb merged; echo merged > merged.txt; ${COMMIT}; git checkout -q main
     git checkout -qb fix; echo ${secret} > a.txt; ${COMMIT}; git checkout -q --detach main
     echo detached > a.txt; ${COMMIT}; git checkout -q main
     seq 30000 > long.txt; git stash -qu -m first; echo second > a.txt; git stash -q -m second
     git merge -q merged; git worktree add -q inside; git worktree add -q --no-checkout /tmp/empty
     echo inside > inside/a.txt; ${COMMIT}`,
    { limits: { bundleMb: 1 } },
  );
  const { items } = await api.get(`/runs/${run.id}/left-aside`);
  const fetched = {};
  for (const { place, number } of items) {
    const patch = await api.get(`/runs/${run.id}/diff?aside=${number}`);
    fetched[place.replace(/commit \w+/, 'commit')] = repo.patched(patch);
  }

  expect(run).toMatchObject({ outcome: 'succeeded', changes: { files: 1 } });
  expect(Object.entries(fetched).map(([place, result]) => [place, result.read('a.txt')])).toEqual([
    ['the worktree inside', 'inside\n'],
    ['the worktree /tmp/outside', 'outside\n'],
    ['the branch fix', '[redacted:KEY]\n'],
    ['stash@{0} (On main: second)', 'second\n'],
    ['stash@{1} (On main: first)', 'a\n'],
    ['the detached commit', 'detached\n'],
  ]);
  expect(fetched['stash@{1} (On main: first)'].read('long.txt')).toMatch(/^1\n.*\n30000\n$/s);
  expect(items[1].notKept).toEqual({ reason: 'too_large', files: ['big.log'], count: 1 });
  expect(run.message).toMatch(/^Work was left aside in the worktree inside, .*the branch fix/);
  expect(await handle.texts('notice')).toHaveLength(6);
  expect((await api.send('GET', `/runs/${run.id}/diff?aside=7`)).status).toBe(404);

  const cli = async (...args) => (await stack.cli(args, { env: { RUNTREE_TOKEN: api.token } })).stdout;
  const [, command] = /the branch fix: 1 file changed.*`runtree (.+)`/.exec(await cli('show', run.id));
  expect(await cli(...command.split(' '))).toContain('+[redacted:KEY]');
});

test('a branch that does not go on from the start is left aside, though it is the only work', async () => {
  const { run } = await work(
    `git switch -q --orphan pages; echo hi > index.html; ${COMMIT}; git switch -q main`,
  );

  expect(run).toMatchObject({ outcome: 'unchanged', message: 'Work was left aside in the branch pages.' });
});
