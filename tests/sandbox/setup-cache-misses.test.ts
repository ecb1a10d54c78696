import { makeRepo } from '../support/repo';
import { gate, outputIn } from '../support/setup-cache';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

let api;
beforeAll(async () => {
  api = await (await sharedStack()).newWorkspace();
});

test.each([
  ['reads a file', 'tr a-z A-Z < src/a.txt > built', { 'src/a.txt': 'new' }, 'NEW'],
  [
    'copies a file unread',
    'dd iflag=noatime status=none if=src/a.txt of=built',
    { 'src/a.txt': 'new' },
    'new',
  ],
  ['tests for a file', '[ -e src/b ] && echo yes > built || echo no > built', { 'src/b': '' }, 'yes'],
  ["asks for a file's size", 'stat -c %s src/a.txt > built', { 'src/a.txt': 'longer' }, '6'],
  ['lists a folder', 'echo src/* > built', { 'src/b.txt': '' }, 'src/a.txt src/b.txt'],
  ['makes a file that is now tracked', '[ -e built ] || echo made > built', { built: 'tracked' }, 'tracked'],
  [
    'asks git for the commit',
    'git ls-tree --name-only HEAD src/ | xargs > built',
    { 'src/b': '' },
    'src/a.txt src/b',
  ],
])('a setup that %s runs again when that changes', async (_, setup, change, expected) => {
  const repo = makeRepo({ 'src/a.txt': 'old' });
  const project = await api.project(repo.path, { setup: `echo installing; ${setup}` });
  await outputIn(api, project, 'true');

  repo.commit(change);

  expect(await outputIn(api, project, 'cat built')).toEqual(['installing', expected]);
});

test("a setup gets only the run's variables that it names, and runs again when their files change", async () => {
  const project = await api.project(undefined, {
    setup: 'echo installing; cp $RUNTREE_FEEDBACK built; env > seen',
  });
  const check = 'cmp built $RUNTREE_FEEDBACK; grep -o ^RUNTREE_[A-Z_]* seen';
  const nodes = `\n  first: ${gate('true', 'next: second')}\n  second: ${gate(check)}`;

  const run = await startWorkflow(api, nodes, { project });

  expect((await run.finished()).status).toBe('succeeded');
  expect(await run.outputOf('second')).toEqual(['installing', 'RUNTREE_FEEDBACK']);
});

test("a branch's result does not reach the base branch, nor work that began on the branch, nor another project", async () => {
  const repo = makeRepo();
  repo.git('branch', 'stranger');
  const [project, other] = [
    await api.project(repo.path, { setup: 'echo installing' }),
    await api.project(repo.path, { setup: 'echo installing' }),
  ];

  const nodes = `\n  edit: ${sh('echo b > b.txt', 'next: test')}\n  test: ${gate('true')}`;
  const first = await startWorkflow(api, `\n  look: ${sh('true')}`, { project, ref: 'stranger' });
  await first.finished();
  expect(await first.outputOf('look')).toEqual(['installing']);
  const fromBranch = await startWorkflow(api, nodes, { project, ref: 'stranger' });
  await fromBranch.finished();
  expect([await fromBranch.outputOf('edit'), await fromBranch.outputOf('test')]).toEqual([
    [],
    ['installing'],
  ]);
  expect(await outputIn(api, project, 'true')).toEqual(['installing']);
  expect(await outputIn(api, other, 'true')).toEqual(['installing']);
});

test.each([
  ['fails', 'exit 1', undefined],
  ["uses one of the run's own variables", 'echo $RUNTREE_RUN_ID > id', undefined],
  ['runs a script that does', 'sh install.sh', { 'install.sh': 'echo $RUNTREE_RUN_ID > id' }],
])('a setup that %s runs every time', async (_, setup, files) => {
  const repo = makeRepo(files);
  const project = await api.project(repo.path, { setup: `echo installing; ${setup}` });

  expect([await outputIn(api, project, 'true'), await outputIn(api, project, 'true')]).toEqual([
    ['installing'],
    ['installing'],
  ]);
});
