// What the rows of a proof say together, once the new tests have passed on the new code.
import { type TestCase, testId } from '../artifact/test-results';
import { MAX_LISTED, type ProofOutput } from './output';
import type { ProofPlan } from './plan';
import type { Result, Results } from './result';
import { avoidsFailures, causeOfFailure, failedTests, idsOf, lacksFile, ranNoTest } from './test-run';

type Noticing = Pick<ProofOutput, 'noticed' | 'noticedBy' | 'noticingTests'> & { reason?: string };
type OldTests = Pick<ProofOutput, 'oldTestsPass' | 'failingOldTests' | 'redBefore'> & { reason?: string };
type Passed = Results & { new: Result };

const FLAKY = 'The tests are flaky, so their failure may be luck.';
const MIXED = 'A changed file holds both tests, or settings for them, and something else.';

/** Whether a failure has to be told from one that was there before the change. */
export function needsOldRow(plan: ProofPlan, { new: fresh, ...others }: Results): boolean {
  if (!fresh?.passed || others.oldCode?.passed !== false) return false;
  const results = { ...others, new: fresh };
  return breaksOldTests(plan, results) || onlyOldTestsNotice(results) || mayLackDependency(plan, results);
}

export function noticing(plan: ProofPlan, results: Passed): Noticing {
  const { new: fresh, oldCode, old } = results;
  const unknown = (reason: string): Noticing => ({
    noticed: null,
    noticedBy: null,
    noticingTests: [],
    reason,
  });
  const hasMixedTests = plan.mixed.some((path) => plan.testsChanged.includes(path));

  if (plan.trees.oldCode === plan.trees.new && plan.dependenciesChanged) {
    return unknown('It changes dependencies and no code, and the old dependencies are not tried.');
  }
  if (!oldCode || oldCode.passed === null) return unknown(whyNoVerdict(oldCode, 'on the old code'));
  if (oldCode.flaky && oldCode.runId !== fresh.runId) return unknown(FLAKY);
  const cause = oldCode.passed ? undefined : causeOfFailure(oldCode, fresh);
  if (!cause || cause === 'coverage') {
    return hasMixedTests ? unknown(MIXED) : { noticed: false, noticedBy: null, noticingTests: [] };
  }
  if (fresh.flaky) return unknown(FLAKY);
  if (hasMixedTests && plan.testsChanged.every((path) => plan.mixed.includes(path))) return unknown(MIXED);
  if (avoidsFailures(fresh, oldCode)) {
    return unknown('The tests that fail on the old code do not run on the new.');
  }
  if (old?.passed === false && mayLackDependency(plan, results) && causeOfFailure(old, fresh) === 'build') {
    return unknown('The old code does not build or load with the new dependencies.');
  }
  if (old && onlyOldTestsNotice(results) && newlyFailing(oldCode, old).length === 0) {
    return unknown('The added tests pass on the old code. Those that fail there were red before.');
  }
  return { noticed: true, noticedBy: cause, noticingTests: namesOf(failedTests(oldCode)) };
}

export function oldTests(plan: ProofPlan, results: Passed): OldTests {
  const { new: fresh, oldTests: row, old } = results;
  const none = { failingOldTests: [], redBefore: false };
  const unknown = (reason: string): OldTests => ({ ...none, oldTestsPass: null, reason });

  if (!row || row.passed === null) return unknown(whyNoVerdict(row, 'of the old tests'));
  if (row.flaky && row.runId !== fresh.runId) return unknown(FLAKY);
  if (!breaksOldTests(plan, results)) {
    return plan.mayHideOldTests ? unknown(MIXED) : { ...none, oldTestsPass: true };
  }
  if (fresh.flaky) return unknown(FLAKY);
  // Such a file's new tests or settings are in this row, without the added files that they may need.
  if (plan.mixed.length > 0 && causeOfFailure(row, fresh) === 'build') return unknown(MIXED);

  const broken = old?.tests ? newlyFailing(row, old) : [];
  if (old?.passed === false && broken.length === 0) {
    const failingOldTests = namesOf(failedTests(row));
    return {
      oldTestsPass: null,
      failingOldTests,
      redBefore: true,
      reason: 'They were red before the change.',
    };
  }
  const failingOldTests = namesOf(broken.length > 0 ? broken : failedTests(row));
  return { oldTestsPass: false, failingOldTests, redBefore: false };
}

/** Old tests cannot cover new code, and there may have been none. Neither breaks a test. */
function breaksOldTests(plan: ProofPlan, { new: fresh, oldTests: row }: Passed): boolean {
  if (row?.passed !== false) return false;
  const cause = causeOfFailure(row, fresh);
  const namesAddedTest = plan.onlyAddsTests && cause !== 'assertion' && lacksFile(row);
  return cause !== 'coverage' && !ranNoTest(row) && !namesAddedTest;
}

/** Dependencies are new in every row, so the old code may import one that the change has removed. */
function mayLackDependency(plan: ProofPlan, { new: fresh, oldCode }: Passed): boolean {
  return plan.dependenciesChanged && oldCode !== undefined && causeOfFailure(oldCode, fresh) === 'build';
}

/** Whether tests were added, and the reports show that all which fail on the old code are older. */
function onlyOldTestsNotice({ new: fresh, oldCode, oldTests: row }: Passed): boolean {
  if (!fresh.tests || !row?.tests || !oldCode) return false;
  const [older, failed] = [idsOf(row.tests), failedTests(oldCode)];
  const isOld = (test: TestCase): boolean => older.has(testId(test));
  return !fresh.tests.every(isOld) && failed.length > 0 && failed.every(isOld);
}

function newlyFailing(row: Result, old: Result): TestCase[] {
  const red = idsOf(failedTests(old));
  return failedTests(row).filter((test) => !red.has(testId(test)));
}

function namesOf(tests: TestCase[]): string[] {
  return [...new Set(tests.map(({ name }) => name))].slice(0, MAX_LISTED);
}

function whyNoVerdict(row: Result | undefined, which: string): string {
  if (!row?.failure) return `The run ${which} was cancelled.`;
  if (row.outcome === 'timeout') return `The run ${which} timed out.`;
  const { code } = row.failure;
  return code === 'setup_failed'
    ? `The setup failed in the run ${which}.`
    : `The run ${which} ended as ${code}.`;
}
