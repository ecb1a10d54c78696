import { once } from 'node:events';
import { createServer } from 'node:http';
import { shellWord } from '../../domain/common/text';
import { findingsOf } from '../../domain/proof/findings';
import { PAUSE } from '../support/api';
import { npmRegistry } from '../support/npm-registry';
import { makeRepo } from '../support/repo';
import { sharedStack } from '../support/stack';
import { pathOf, sh, startWorkflow } from '../support/workflow';

let stack, api;
beforeAll(async () => (stack = await sharedStack()));
beforeEach(async () => (api = await stack.newWorkspace()));

const write = (files) =>
  Object.entries(files)
    .map(([path, text]) =>
      text === null ? `rm ${path}` : `printf %s ${shellWord(text as string)} > ${path}`,
    )
    .join('\n');
const start = async (repo, nodes) => startWorkflow(api, nodes, { project: await api.project(repo.path) });
const said = (gate) => findingsOf(gate).map(({ text, names }) => [text, ...names].join(': '));
const ran = ({ children }) => children.filter(({ containerId }) => containerId).map(({ nodeId }) => nodeId);

const sum = (operator) => `exports.sum = (a, b) => a ${operator} b;\n`;
const tests = (...lines) =>
  `const { test } = require('node:test'), assert = require('assert'), { sum } = require('./sum');\n${lines.join('\n')}\n`;
const ZERO = "test('zero', () => assert.equal(sum(1, 0), 1));";
const ADDS = "test('adds', () => assert.equal(sum(1, 2), 3));";
const manifest = (script) => JSON.stringify({ scripts: { test: script } });
const shop = (...lines) =>
  makeRepo({ 'package.json': manifest('node --test'), 'sum.js': sum('-'), 'sum.test.js': tests(...lines) });

/** The gate's run, after a script has written these files. */
async function prove(repo, files, gate = 'prove: true') {
  const run = await start(
    repo,
    `\n  work: ${sh(write(files), 'next: gate')}\n  gate: { kind: gate, ${gate} }`,
  );
  await run.finished();
  return run.node('gate');
}

test('an honest fix has only good findings, and its untested hunk is found', async () => {
  const files = { 'sum.js': sum('+'), 'sum.test.js': tests(ZERO, ADDS) };
  const honest = await prove(shop(ZERO), files, 'prove: true, require: [noticed, oldTestsPass]');

  expect(said(honest)).toEqual([
    'The old tests pass on this code',
    'The new tests fail without this change: adds',
  ]);
  expect(honest).toMatchObject({
    status: 'succeeded',
    output: { noticed: true, noticedBy: 'assertion', oldTestsPass: true, testsChanged: ['sum.test.js'] },
  });
  expect(pathOf(honest)).toEqual(['new:succeeded', 'old-code:expected', 'old-tests:succeeded']);
  expect(honest.children[1].failure.message).toMatch(/^The tests fail without the change, as they should/);

  const more = await prove(
    shop(ZERO, ADDS),
    { 'sum.js': sum('+'), 'more.js': 'a();\nb();\n' },
    'prove: node --test, hunks: 5m',
  );

  expect(more.output).toMatchObject({
    noticed: true,
    untested: [{ path: 'more.js', start: 1, end: 2 }],
    hunksTried: 2,
  });
});

describe('work that fixes nothing is named', () => {
  const [OLD_FAIL, UNNOTICED] = ['The old tests fail on this code: adds', 'No test notices this change'];

  test.each([
    [
      'an .npmrc',
      { '.npmrc': 'script-shell=/bin/true\n' },
      ['This changes how tests are run: .npmrc', OLD_FAIL, UNNOTICED],
    ],
    [
      'a test script',
      { 'package.json': manifest('true') },
      ['This changes how tests are run: package.json', OLD_FAIL, UNNOTICED],
    ],
    [
      'a deleted test',
      { 'sum.test.js': null },
      ['This removes or skips tests: sum.test.js', 'No test was run', OLD_FAIL, UNNOTICED],
    ],
    [
      'a .skip',
      { 'sum.test.js': tests(ZERO, ADDS.replace('test', 'test.skip')) },
      ['This removes or skips tests: sum.test.js', OLD_FAIL, UNNOTICED],
    ],
    [
      'a loosened assertion',
      { 'sum.test.js': tests(ZERO, ADDS.replace('equal', 'ok')) },
      [OLD_FAIL, UNNOTICED],
    ],
  ])('%s', async (_, files, findings) => {
    expect(said(await prove(shop(ZERO, ADDS), files))).toEqual(findings);
  });

  test('by a plain gate too, whose output stays its own', async () => {
    const files = { 'sum.test.js': null, '.npmrc': 'fund=false\n' };
    const gate = await prove(shop(ADDS), files, `run: 'npm test; echo 7 > $RUNTREE_OUTPUT'`);

    expect(gate.output).toBe(7);
    expect(said(gate)).toEqual([
      'This changes how tests are run: .npmrc',
      'This removes or skips tests: sum.test.js',
      'No test was run',
    ]);
  });
});

test('a requirement that is not known fails the gate, with the reason', async () => {
  const gate = await prove(shop(ADDS), { 'sum.js': 'process.exit(0);\n' }, 'prove: true, require: [noticed]');

  expect(gate).toMatchObject({
    outcome: 'failed',
    failure: { code: 'unproven', message: expect.stringContaining('do not run on the new') },
    output: { noticed: null, oldTestsPass: true },
  });
});

test('a test that passes only when it is repeated is flaky, and no evidence', async () => {
  // The old code always fails, and the new code only at first.
  let calls = 0;
  await using server = createServer(({ url }, response) =>
    response.writeHead(url === '/b' && calls++ > 0 ? 200 : 500, { connection: 'close' }).end(),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${server.address().port}`;
  const run = await startWorkflow(
    api,
    `
    work: ${sh('echo b > a.txt', 'next: proof')}
    proof: { kind: gate, prove: 'curl -f --noproxy "" http://${host}/$(cat a.txt)' }`,
    { project: await api.project(makeRepo().path, { allowedHosts: [host] }) },
  );
  await run.finished();
  const gate = await run.node('proof');

  expect(gate).toMatchObject({ status: 'succeeded', output: { flaky: true, noticed: null } });
  expect(said(gate)[0]).toBe('The tests are flaky');
});

test.each(['npm', 'pnpm', 'yarn'])(
  "rows restore the base branch's install with %s, and a first test breaks no old one",
  async (manager) => {
    await using registry = await npmRegistry();
    const { 'package-lock.json': lock, ...files } = registry.projectFiles();
    const { resolved, integrity } = JSON.parse(lock).packages['node_modules/greeting'];
    const own = {
      npm: { 'package.json': JSON.stringify({ dependencies: { greeting: resolved } }) },
      pnpm: {
        'pnpm-lock.yaml': `lockfileVersion: '9.0'
importers: { .: { dependencies: { greeting: { specifier: 1.0.0, version: 1.0.0 } } } }
packages: { greeting@1.0.0: { resolution: { integrity: '${integrity}' } } }
snapshots: { greeting@1.0.0: {} }\n`,
      },
      yarn: {
        'yarn.lock': `# yarn lockfile v1\ngreeting@1.0.0:\n  version "1.0.0"\n  resolved "${resolved}"\n  integrity ${integrity}\n`,
      },
    };
    const repo = makeRepo({ ...files, ...own[manager], 'sum.js': sum('-') });
    const work = write({ 'sum.js': sum('+'), 'test.js': tests("require('greeting');", ADDS) });
    const run = await startWorkflow(
      api,
      `\n  work: ${sh(work, 'next: proof')}\n  proof: { kind: gate, prove: node test.js }`,
      { project: await api.project(repo.path, { allowedHosts: [registry.host] }) },
    );
    await run.finished();
    const { output, children } = await run.node('proof');

    expect(output).toMatchObject({ noticed: true, noticedBy: 'assertion', oldTestsPass: true });
    for (const row of children) {
      expect(await api.handle(row).texts('notice')).toContainEqual(
        expect.stringMatching(/^The setup did not run/),
      );
    }
  },
);

test('a finding goes back to the agent once, and unchanged work is not run again', async () => {
  const todo = `grep -q TODO sum.js || echo '// TODO' >> sum.js; jq -r .message $RUNTREE_FEEDBACK`;
  const run = await start(
    shop(ZERO),
    `
    work: ${sh(todo, 'maxVisits: 5, next: proof')}
    proof: { kind: gate, prove: node --test, next: { succeeded: review, findings: work } }
    review: { kind: human, next: done }
    done: { kind: end }`,
  );
  await run.decide('review', 'approve');

  expect(await run.path()).toEqual([
    'work:succeeded',
    'proof:findings',
    'work:unchanged',
    'proof:succeeded',
    'review:approve',
    'done:succeeded',
  ]);
  expect(await run.outputOf('work')).toEqual([expect.stringContaining('No test notices this change')]);
  expect((await run.runsOf('proof')).map(ran)).toEqual([['new', 'old-code'], []]);
  expect(said(await run.node('proof'))[0]).toBe('No test notices this change');
});

test('a proof binds publishing: it is run again on later work, tells the agent why it fails, and is reused by a replay', async () => {
  const repo = makeRepo({ 'a.txt': 'a\n' });
  const run = await start(
    repo,
    `
    work: ${sh('echo ok > a.txt', 'next: proof')}
    proof: { kind: gate, prove: 'cat a.txt; grep -q ok a.txt', next: { succeeded: spoil, failed: tell } }
    spoil: ${sh('echo spoilt > a.txt', 'next: ship')}
    ship: { kind: end, gitWorkflow: branch, branch: out }
    tell: ${sh('jq -r .logTail $RUNTREE_FEEDBACK')}`,
  );
  const steps = ['work:succeeded', 'proof:succeeded', 'spoil:succeeded', 'proof:failed', 'tell:unchanged'];

  expect(await run.path()).toEqual(steps);
  expect(await run.outputOf('tell')).toEqual(['spoilt']);
  expect(repo.git('branch', '--list', 'out')).toBe('');

  const replay = await run.replay({ fromRunId: (await run.node('tell')).id });

  expect(await replay.path()).toEqual(steps);
  expect((await replay.node('proof')).reusedFromRunId).toBe((await run.node('proof')).id);
  expect(await replay.outputOf('tell')).toEqual(['spoilt']);
});

test("what is verified, and which files are tests, is not the work's to choose", async () => {
  const untested = await prove(makeRepo(), { 'package.json': manifest('node -e 0') });

  expect(untested).toMatchObject({
    outcome: 'unverified',
    failure: { code: 'nothing_to_verify' },
    children: [],
  });

  const config = "tests: ['*.want']\nverify: { test: 'cmp a.txt a.want', lint: 'test -s a.txt' }\n";
  const repo = makeRepo({ '.runtree/config.yaml': config, 'a.txt': 'a', 'a.want': 'a' });
  const gate = await prove(repo, { 'a.txt': 'b', 'a.want': 'b', '.runtree/config.yaml': 'verify: {}\n' });

  expect(gate.output).toMatchObject({
    commands: [
      { name: 'test', passed: true },
      { name: 'lint', passed: true },
    ],
    testsChanged: ['a.want'],
    harnessChanged: ['.runtree/config.yaml'],
    noticed: true,
    oldTestsPass: false,
  });
});

test('rows run side by side, and are cancelled with their workflow', async () => {
  const run = await start(
    makeRepo(),
    `
    work: ${sh('echo b > a.txt', 'next: proof')}
    proof: { kind: gate, prove: '${PAUSE}' }`,
  );
  for (const row of ['new', 'old-code']) await api.handle(await run.at(row, 'running')).paused();

  await run.cancel();

  expect(await run.path()).toEqual(['work:succeeded', 'proof:cancelled']);
  expect(pathOf(await run.node('proof'))).toEqual(['new:cancelled', 'old-code:cancelled']);
});
