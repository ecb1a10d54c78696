import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { sh, startWorkflow } from '../support/workflow';

let api;
beforeAll(async () => {
  api = await (await sharedStack()).newWorkspace();
});

/** What the script printed, after `installing` if the setup ran. */
const outputIn = async (project, script, task = {}) =>
  (await api.start(script, { project, ...task })).output();

const gate = (script, more = '') => `{ kind: gate, run: ${JSON.stringify(script)}, ${more} }`;

test.each([
  ['reads a file', 'tr a-z A-Z < src/a.txt > built', { 'src/a.txt': 'new' }, 'NEW'],
  [
    'copies a file unread',
    'dd iflag=noatime status=none if=src/a.txt of=built',
    { 'src/a.txt': 'new' },
    'new',
  ],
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
  await outputIn(project, 'true');

  repo.commit(change);

  expect(await outputIn(project, 'cat built')).toEqual(['installing', expected]);
});

test("a branch's result does not reach the base branch, nor work that began on the branch, nor another project", async () => {
  const repo = makeRepo();
  repo.git('branch', 'stranger');
  const [project, other] = [
    await api.project(repo.path, { setup: 'echo installing' }),
    await api.project(repo.path, { setup: 'echo installing' }),
  ];

  expect(await outputIn(project, 'true', { ref: 'stranger' })).toEqual(['installing']);
  const nodes = `\n  edit: ${sh('echo b > b.txt', 'next: test')}\n  test: ${gate('true')}`;
  const fromBranch = await startWorkflow(api, nodes, { project, ref: 'stranger' });
  await fromBranch.finished();
  expect([await fromBranch.outputOf('edit'), await fromBranch.outputOf('test')]).toEqual([
    [],
    ['installing'],
  ]);
  expect(await outputIn(project, 'true')).toEqual(['installing']);
  expect(await outputIn(other, 'true')).toEqual(['installing']);
});

test.each([
  ['fails', 'exit 1'],
  ["uses one of the run's own variables", 'echo $RUNTREE_RUN_ID > id'],
  ['runs a script that does', 'sh install.sh'],
])('a setup that %s runs every time', async (_, setup) => {
  const repo = makeRepo({ 'install.sh': 'echo $RUNTREE_INPUTS > id' });
  const project = await api.project(repo.path, { setup: `echo installing; ${setup}` });

  expect([await outputIn(project, 'true'), await outputIn(project, 'true')]).toEqual([
    ['installing'],
    ['installing'],
  ]);
});
