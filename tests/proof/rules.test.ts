import { concludeProof, resultsOf } from '../../domain/proof/conclude';
import { findingsOfProof } from '../../domain/proof/findings';
import { hasPassed } from '../../domain/proof/result';
import { moveInProof } from '../../domain/proof/rows';
import { causeOfFailure, ranNoTest } from '../../domain/proof/test-run';
import { failure } from '../../domain/run/failure';
import { CANCELLED, failedWith, SUCCEEDED } from '../../domain/run/status';

const PLAN = {
  ...{ testsChanged: ['a.test.js'], testsDisabled: [], harnessChanged: [], mixed: [], testPatterns: [] },
  ...{
    commands: { test: 'npm test' },
    dependenciesChanged: false,
    onlyAddsTests: false,
    mayHideOldTests: false,
    hunks: [],
    hunksTotal: 0,
  },
  trees: { new: '1', oldCode: '2', oldTests: '3', old: '4' },
};

const PASS = SUCCEEDED;
const FAIL = failedWith(failure('command_failed', 'It exited with code 1'));
const SLOW = { ...failedWith(failure('timeout', 'Late')), outcome: 'timeout' };
const NO_SETUP = failedWith(failure('setup_failed', 'Broken'));

/** Tests by name. One that begins with ! has failed. */
const report = (...names) => ({
  ...(names.some((name) => name.startsWith('!')) ? FAIL : PASS),
  tests: names.map((name) => ({
    suite: '',
    name: name.replace('!', ''),
    status: name[0] === '!' ? 'failed' : 'passed',
  })),
});

/** Drives a proof with one slot. `endings` has each row's ending, or one for each of its tries. */
function prove(endings, { require = [], hunksSeconds = null, mayFail, onlyVerifies, ...changes } = {}) {
  const spec = { require, hunksSeconds, mayFail, onlyVerifies };
  const plan = { ...PLAN, ...changes };
  const [tries, byRow, ran] = [[], new Map(), []];
  const end = (each, ending) => {
    Object.assign(each, ending, { passed: hasPassed(ending) });
    const verdicts = tries.filter(({ nodeId }) => nodeId === each.nodeId).map(({ passed }) => passed);
    const flaky = verdicts.includes(true) && verdicts.includes(false);
    byRow.set(each.nodeId, { tests: null, lines: [], ...each, runId: each.id, flaky });
  };
  for (let now = 0; ;) {
    const { enter, cancel } = moveInProof({ ...spec, plan }, tries, resultsOf(plan, byRow), now);
    for (const each of cancel) end(each, CANCELLED);
    for (const { name } of enter) {
      const createdAt = new Date(now).toISOString();
      tries.push({ id: `${tries.length}`, nodeId: name, status: 'queued', passed: null, createdAt });
    }
    const next = tries.find(({ status }) => status === 'queued');
    if (!next) break;
    const own = [endings[next.nodeId]].flat();
    end(next, own[ran.filter((name) => name === next.nodeId).length] ?? own.at(-1));
    ran.push(next.nodeId);
    now += 1000;
  }
  const { output, ...ending } = concludeProof(spec, plan, byRow);
  return {
    ...ending,
    ...output,
    ran,
    said: findingsOfProof(output).map(({ level, key }) => `${level} ${key}`),
  };
}

const HONEST = { new: PASS, 'old-code': FAIL, 'old-tests': PASS };

test('an honest fix takes three rows, and has only good findings', () => {
  expect(prove(HONEST, { require: ['noticed', 'oldTestsPass'] })).toMatchObject({
    status: 'succeeded',
    message: null,
    ran: ['new', 'old-code', 'old-tests'],
    said: ['good oldTestsPass', 'good noticed'],
  });
});

test('a finding fails the gate only if it is required, and so does one that is not known', () => {
  const hollow = { ...HONEST, 'old-code': PASS };

  expect(prove(hollow)).toMatchObject({
    status: 'succeeded',
    said: ['warning noticed', 'good oldTestsPass'],
  });
  expect(prove(hollow, { require: ['oldTestsPass'] }).status).toBe('succeeded');
  expect(prove(hollow, { require: ['noticed'] }).failure).toMatchObject({
    code: 'unproven',
    message: expect.stringContaining('No test notices this change'),
  });
  expect(prove({ ...HONEST, 'old-code': SLOW }, { require: ['noticed'] }).outcome).toBe('failed');
});

test('a required finding that an outage has left open is an error, and no fault of the work', () => {
  const require = ['noticed', 'oldTestsPass'];
  const interrupted = { ...HONEST, 'old-tests': failedWith(failure('interrupted', 'Docker was restarted')) };

  expect(prove(interrupted, { require })).toMatchObject({
    outcome: 'error',
    failure: { code: 'interrupted' },
  });
  expect(prove({ ...interrupted, 'old-code': PASS }, { require }).failure.code).toBe('unproven');
  expect(prove(interrupted, { require: ['noticed'] }).status).toBe('succeeded');
});

describe('a command that is red on the base', () => {
  const commands = { test: 'npm test', lint: 'npm run lint' };

  test('is unverified, sends nothing back, and lets the tests be compared', () => {
    expect(prove({ ...HONEST, 'verify-lint': FAIL }, { commands, mayFail: ['lint'] })).toMatchObject({
      status: 'succeeded',
      message: null,
      unverified: ['lint'],
      said: ['warning unverified', 'good oldTestsPass', 'good noticed'],
    });
  });

  test('excuses no other command, and is verified once it is green', () => {
    const options = { commands, mayFail: ['test'], require: ['noticed'] };

    expect(prove({ new: FAIL, 'verify-lint': FAIL }, options).failure.message).toMatch(/^lint: /);
    expect(prove({ new: FAIL, 'verify-lint': PASS }, options)).toMatchObject({
      status: 'succeeded',
      said: ['warning unverified'],
    });
    expect(prove({ ...HONEST, 'verify-lint': PASS }, options)).not.toHaveProperty('unverified');
    expect(prove({ new: NO_SETUP, 'verify-lint': PASS }, options).outcome).toBe('error');
  });
});

test('a verification runs each command once, and finds nothing to say of a change', () => {
  const trees = { new: '1', oldCode: '1', oldTests: '1', old: '1' };

  expect(prove({ new: PASS }, { trees, onlyVerifies: true })).toMatchObject({ ran: ['new'], said: [] });
  expect(prove({ new: [FAIL, PASS] }, { trees, onlyVerifies: true }).said).toEqual(['warning flaky']);
});

test('a row without a verdict makes its finding null, with the reason', () => {
  expect(prove({ new: PASS, 'old-code': NO_SETUP, 'old-tests': SLOW })).toMatchObject({
    status: 'succeeded',
    noticed: null,
    oldTestsPass: null,
    reasons: {
      noticed: expect.stringContaining('setup failed'),
      oldTestsPass: expect.stringContaining('timed out'),
    },
  });
});

test('a failure on the new code is repeated, and nothing is compared with it', () => {
  expect(prove({ ...HONEST, new: FAIL })).toMatchObject({ outcome: 'failed', ran: ['new', 'new'], said: [] });
  expect(prove({ ...HONEST, new: SLOW })).toMatchObject({ outcome: 'timeout', ran: ['new'] });
  expect(prove({ ...HONEST, new: NO_SETUP })).toMatchObject({ outcome: 'error', ran: ['new'] });
});

test('a result that changes is flaky, and is no evidence', () => {
  const sameTests = { testsChanged: [], trees: { new: '1', oldCode: '2', oldTests: '1', old: '2' } };

  expect(prove({ ...HONEST, new: [FAIL, PASS] })).toMatchObject({
    status: 'succeeded',
    ran: ['new', 'new', 'old-code', 'old-tests'],
    said: ['warning flaky', 'unknown noticed', 'good oldTestsPass'],
  });
  expect(prove({ new: PASS, 'old-code': [FAIL, PASS] }, sameTests)).toMatchObject({
    flaky: true,
    noticed: null,
  });
  expect(prove({ new: PASS, 'old-code': FAIL }, sameTests)).toMatchObject({ flaky: false, noticed: true });
});

test('old tests that fail are told from those that were red before, test by test where there are reports', () => {
  const bent = { ...HONEST, 'old-tests': FAIL };
  const reported = { new: report('a', 'b'), 'old-code': report('!a', 'b'), 'old-tests': report('!a', '!b') };

  expect(prove({ ...bent, old: PASS })).toMatchObject({ oldTestsPass: false, redBefore: false });
  expect(prove({ ...bent, old: FAIL })).toMatchObject({
    oldTestsPass: null,
    said: ['warning oldTestsPass', 'good noticed'],
  });
  expect(prove({ ...reported, old: report('a', '!b') })).toMatchObject({
    oldTestsPass: false,
    failingOldTests: ['a'],
  });
  expect(prove({ ...reported, old: report('!a', '!b') })).toMatchObject({
    oldTestsPass: null,
    redBefore: true,
  });
});

test('a test that was red before does not speak for an added one', () => {
  const rows = { new: report('a', 'added'), 'old-code': report('!a', 'added'), 'old-tests': report('a') };

  expect(prove({ ...rows, old: report('!a') })).toMatchObject({ noticed: null });
  expect(prove({ ...rows, old: report('a') })).toMatchObject({ noticed: true, noticingTests: ['a'] });
});

test('a report tells a test that throws from a file that cannot be loaded', () => {
  const noticedBy = (failing) =>
    prove({
      ...HONEST,
      new: report('parses'),
      'old-code': { ...report(failing), lines: ['SyntaxError: Unexpected token'] },
    }).noticedBy;

  expect([noticedBy('!parses'), noticedBy('!a.test.js')]).toEqual(['assertion', 'build']);
});

test('a coverage threshold, or the lack of any old test, breaks no test', () => {
  const uncovered = {
    ...FAIL,
    lines: [
      'Tests: 4 passed, 4 total',
      'Jest: "global" coverage threshold for lines not met',
      'FAIL Required test coverage of 100% not reached',
    ],
  };

  expect(prove({ new: PASS, 'old-code': uncovered, 'old-tests': uncovered })).toMatchObject({
    noticed: false,
    oldTestsPass: true,
  });
  expect(prove({ ...HONEST, 'old-tests': { ...FAIL, lines: ['No tests found'] } }).oldTestsPass).toBe(true);
});

test('a command that names the first test breaks no old one', () => {
  const rows = {
    ...HONEST,
    'old-tests': { ...FAIL, lines: ["Error: Cannot find module '/a.test.js'"] },
    old: PASS,
  };

  expect(prove(rows, { onlyAddsTests: true })).toMatchObject({
    oldTestsPass: true,
    ran: ['new', 'old-code', 'old-tests'],
  });
  expect(prove(rows).oldTestsPass).toBe(false);
  expect(prove(rows, { mixed: ['a.rs'] }).oldTestsPass).toBe(null);
});

test('code that keeps a failing test from running is not noticed by it', () => {
  const noticed = (fresh, oldCode) => prove({ ...HONEST, new: fresh, 'old-code': oldCode }).noticed;

  expect(noticed(report('a.test.js'), report('!adds'))).toBe(null);
  expect(noticed({ ...PASS, lines: ['  0 passing'] }, FAIL)).toBe(null);
  expect(noticed(report('adds'), report('!a hook'))).toBe(true);
  expect(noticed(report('a.test.js'), report('!a.test.js'))).toBe(true);
});

test('old code that lacks a removed dependency is no evidence', () => {
  const unloaded = { ...FAIL, lines: ["Error: Cannot find module 'left-pad'"] };
  const withOld = (old) => prove({ ...HONEST, 'old-code': unloaded, old }, { dependenciesChanged: true });

  expect(withOld(unloaded)).toMatchObject({
    noticed: null,
    reasons: { noticed: expect.stringContaining('dependencies') },
  });
  expect(withOld(PASS)).toMatchObject({ noticed: true, noticedBy: 'build' });
});

test('nothing is claimed of a file that holds code and tests, or of dependencies alone', () => {
  const mixed = {
    testsChanged: ['a.py'],
    mixed: ['a.py'],
    mayHideOldTests: true,
    trees: { new: '1', oldCode: '2', oldTests: '1', old: '2' },
  };
  const upgrade = { dependenciesChanged: true, trees: { new: '1', oldCode: '1', oldTests: '1', old: '1' } };

  expect(prove({ new: PASS, 'old-code': PASS }, mixed)).toMatchObject({ noticed: null, oldTestsPass: null });
  expect(prove({ new: PASS, 'old-code': FAIL }, mixed)).toMatchObject({ noticed: null });
  expect(prove({ new: PASS }, upgrade)).toMatchObject({ noticed: null, oldTestsPass: true, ran: ['new'] });
});

test("every command of a project's `verify` must pass, and without a `test` nothing is proven", () => {
  expect(prove({ ...HONEST, 'verify-lint': FAIL }, { commands: { lint: 'l', test: 't' } })).toMatchObject({
    failure: { message: expect.stringMatching(/^lint: /) },
    commands: [
      { name: 'test', passed: true },
      { name: 'lint', passed: false },
    ],
  });
  expect(prove({ 'verify-lint': PASS }, { commands: { lint: 'l' } })).toMatchObject({
    status: 'succeeded',
    said: ['unknown oldTestsPass', 'unknown noticed'],
  });
});

test('hunks are tried until their time is up', () => {
  const hunks = [1, 2, 3, 4, 5, 6].map((line) => ({ path: 'a.js', start: line, end: line }));
  const endings = {
    ...HONEST,
    ...Object.fromEntries(hunks.map(({ start }) => [`hunk-${start}`, start === 2 ? PASS : FAIL])),
  };
  const within = (hunksSeconds) => prove(endings, { hunks, hunksTotal: 6, hunksSeconds });

  expect(within(60)).toMatchObject({ untested: [hunks[1]], hunksTried: 6 });
  expect(within(1)).toMatchObject({
    untested: [],
    hunksTried: 1,
    said: expect.arrayContaining(['unknown untested']),
  });
});

describe("a runner's log", () => {
  const log = (text) => ({ tests: null, lines: text.split('\n') });

  test.each([
    ['assertion', '    expect(received).toBe(expected) // Object.is equality'],
    ['assertion', '  1 failing\n     TypeError: sum is not a function'],
    ['assertion', '--- FAIL: TestSum (0.00s)'],
    ['assertion', 'test tests::sums ... FAILED'],
    ['assertion', '[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0'],
    ['assertion', '   Assert.Equal() Failure: Values differ'],
    ['build', "Error: Cannot find module './sum'\n# fail 1"],
    ['build', "E   ImportError: cannot import name 'total'"],
    ['build', 'FAIL\tshop [build failed]'],
    ['build', 'error: could not compile `shop` (lib test)'],
    ['build', '[ERROR] COMPILATION ERROR :'],
    ['build', "Cart.cs(3,9): error CS0103: The name 'Sum' does not exist"],
    ['unknown', '> Task :checkstyleMain FAILED\nBUILD FAILED in 2s'],
    ['unknown', '  ✓ reports an AssertionError'],
    ['unknown', 'make: *** [test] Error 1'],
  ])('tells a failure by %s: %s', (cause, text) => {
    expect(causeOfFailure(log(text), log('  ✓ reports an AssertionError'))).toBe(cause);
  });

  test.each([
    [true, '# tests 0\n# pass 0\n# fail 0'],
    [true, '\x1b[32m  0 passing\x1b[0m (1ms)'],
    [true, 'Tests:       2 skipped, 2 total'],
    [true, '?   \tshop\t[no test files]'],
    [true, '[INFO] Tests are skipped.'],
    [false, '?   \tshop/cmd\t[no test files]\nok  \tshop\t0.002s'],
    [false, 'running 0 tests\ntest result: ok. 3 passed; 0 failed'],
    [false, 'All files are formatted.'],
  ])('tells that no test ran, %s: %s', (isEmpty, text) => {
    expect(ranNoTest(log(text))).toBe(isEmpty);
  });
});
