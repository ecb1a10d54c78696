import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { pathOf, sh, startWorkflow, workflowFile, workflowHandle } from '../support/workflow';

let stack, api, repo;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => {
  api = await stack.newWorkspace();
  repo = makeRepo();
});

const start = async (nodes) => startWorkflow(api, nodes, { project: await api.project(repo.path) });
const pushed = () => repo.git('show', 'out:a.txt');
const SHIP = '{ kind: end, gitWorkflow: branch, branch: out }';

/** Writes `ok`, or once it is told of a failed test, `ok tidy`. */
const WRITE = `case $(jq -r .node $RUNTREE_FEEDBACK) in test) echo ok tidy;; *) echo ok;; esac > a.txt`;
const SPOIL = 'grep -q tidy a.txt || echo tidy > a.txt';

test('a test that a mended lint breaks is run again before a person is asked, and takes its route', async () => {
  const run = await start(`
    write: ${sh(WRITE, 'maxVisits: 2, next: test')}
    test: { kind: gate, run: grep ok a.txt, next: { succeeded: lint, failed: write } }
    lint: { kind: gate, run: grep tidy a.txt, next: { succeeded: review, failed: mend } }
    mend: ${sh(SPOIL, 'maxVisits: 1, next: lint')}
    review: { kind: human, next: ship }
    ship: ${SHIP}`);

  await run.decide('review', 'approve');

  expect(await run.path()).toEqual([
    ...['write:succeeded', 'test:succeeded', 'lint:failed', 'mend:succeeded', 'lint:succeeded'],
    ...['test:failed', 'write:succeeded', 'test:succeeded', 'lint:succeeded'],
    ...['review:approve', 'ship:succeeded'],
  ]);
  expect(pushed()).toBe('ok tidy');
  expect((await run.runsOf('test')).map(({ visit }) => visit)).toEqual([1, 1, 2]);
});

test('a gate in a used workflow binds, and its failure goes back to the agent in there', async () => {
  const loop = `
    write: ${sh(WRITE, 'maxVisits: 2, next: test')}
    test: { kind: gate, run: 'grep $WORD a.txt', env: { WORD: '\${{ inputs.word }}' }, next: { failed: write } }`;
  await api.post('/workflows', { source: workflowFile(loop, 'inputs: { word: {} }', 'loop') });
  const run = await start(`
    build: { kind: workflow, uses: loop, inputs: { word: ok }, next: polish }
    polish: ${sh(SPOIL, 'next: ship')}
    ship: ${SHIP}`);

  expect(await run.path()).toEqual([
    ...['build:succeeded', 'polish:succeeded', 'build/test:failed'],
    ...['build:succeeded', 'polish:unchanged', 'ship:succeeded'],
  ]);
  expect(pathOf(await run.node('build')).slice(2)).toEqual([
    'test:failed',
    'write:succeeded',
    'test:succeeded',
  ]);
  expect(await run.node('write')).toMatchObject({ visit: 2 });
  expect(pushed()).toBe('ok tidy');
});

test('a gate outside the body that publishes binds, and takes its own route', async () => {
  const run = await start(`
    write: ${sh('echo ok > a.txt', 'next: test')}
    test: { kind: gate, run: grep ok a.txt, next: { succeeded: release, failed: stop } }
    release:
      kind: workflow
      nodes: { polish: ${sh(SPOIL, 'next: ship')}, ship: ${SHIP} }
    stop: { kind: end, status: cancelled }`);

  expect(await run.path()).toEqual(['write:succeeded', 'test:succeeded', 'release:failed', 'stop:cancelled']);
  expect(pathOf(await run.node('release'))).toEqual(['polish:succeeded', '../test:failed']);
  expect(repo.git('branch', '--list', 'out')).toBe('');
});

test('a precondition does not bind, and a stale gate that passes again leads on, also in a replay', async () => {
  const run = await start(`
    untouched: { kind: gate, run: grep -x a a.txt, next: write }
    write: ${sh('echo ok > a.txt', 'next: test')}
    test: { kind: gate, run: grep ok a.txt, maxVisits: 1, next: polish }
    polish: ${sh('echo more >> a.txt', 'next: ship')}
    ship: ${SHIP}`);
  const steps = ['untouched', 'write', 'test', 'polish', 'test', 'ship'].map((name) => `${name}:succeeded`);
  expect(await run.path()).toEqual(steps);

  const again = workflowHandle(api, await api.post(`/runs/${run.id}/publish`, {}));

  expect(await again.path()).toEqual(steps);
  expect((await again.node('test')).reusedFromRunId).toBe((await run.node('test')).id);
  expect(pushed()).toBe('ok\nmore');
});
