// What a run of tests shows beyond its exit code: by its report if it left one, and otherwise by its log.
import { stripVTControlCharacters } from 'node:util';
import { isFailure, type TestCase, testId } from '../artifact/test-results';

export interface TestRun {
  /** Null without a report. */
  tests: TestCase[] | null;
  /** The end of the command's output. */
  lines: string[];
}

const NO_TESTS = [
  /^(#|ℹ) (tests|pass) +0$|^ *0 passing|No tests? (files )?found|^ *Tests:? +\d+ skipped(, \d+ total| \(\d+\))$/,
  /no test specified|Missing script: "?test\b/,
  /no tests ran|^Ran 0 tests|^=* ?\d+ (skipped|deselected) in /,
  /^running 0 tests|^test result: ok\. 0 passed|\[no test files\]|no tests to run/i,
  /Tests are skipped|:test (NO-SOURCE|SKIPPED)|No test (is available|matches)/,
];
const PASSED_TESTS = [
  /^(#|ℹ) pass +[1-9]|\b[1-9]\d* (passing|passed)|Passed: +[1-9]|^Ran [1-9]|Tests run: [1-9]/,
  /^ok\s+\S+\s+(\d|\(cached\))(?!.*no tests to run)|:test( UP-TO-DATE| FROM-CACHE)?$/,
];
const FAILED_ASSERTION = [
  /Assertion(Failed)?Error|ERR_ASSERTION|^ *expect\(.*\)\.|^E +assert /,
  /^ *--- FAIL|^test .* FAILED$|Assert\.\w+(\(\))? [Ff]ail/,
];
const FAILED_BUILD = [
  /Cannot find (module|package)|ERR_MODULE_NOT_FOUND|SyntaxError|Test suite failed to run|error TS\d|Failed to (load|resolve) (url|import)/,
  /\b(Import|ModuleNotFound)Error|errors? during collection/,
  /could not compile|\[(build|setup) failed\]|COMPILATION ERROR|Compilation failed|error (CS|FS|BC)\d/,
];
const FAILED_TESTS = [
  /\b[1-9]\d* (tests? )?(failing|failed)|^ *not ok |^(#|ℹ) fail +[1-9]|(Failures|Errors|Failed): +[1-9]|(?<!^BUILD |^> Task \S+ )\bFAIL(ED)?\b/,
];
const LOW_COVERAGE = /coverage.{0,80}(threshold|not reached|less than|not been met)/i;
const MISSING_FILE = [/Cannot find module|Could not find|No such file|No module named|not importable/];

/** A file that cannot be loaded is reported as a test of its own name. So is a script of bare assertions. */
const FILE_NAME = /^\S+\.[cm]?[jt]s$/;

function says({ lines }: TestRun, signs: RegExp[]): boolean {
  return lines.map(stripVTControlCharacters).some((line) => signs.some((sign) => sign.test(line)));
}

export function failedTests({ tests }: TestRun): TestCase[] {
  return tests?.filter(isFailure) ?? [];
}

export function idsOf(tests: TestCase[] | null): Set<string> {
  return new Set(tests?.map(testId));
}

/** False also where nothing tells. */
export function ranNoTest(run: TestRun): boolean {
  const isEmpty = run.tests ? run.tests.every(({ status }) => status === 'skipped') : says(run, NO_TESTS);
  return isEmpty && !says(run, [...PASSED_TESTS, ...FAILED_TESTS, ...FAILED_ASSERTION, ...FAILED_BUILD]);
}

export function lacksFile(run: TestRun): boolean {
  return says(run, MISSING_FILE);
}

/** Whether the tests that failed in one run were left out of the other, as by code that exits early. */
export function avoidsFailures(passing: TestRun, failing: TestRun): boolean {
  if (ranNoTest(passing)) return true;
  if (!passing.tests) return false;
  const ran = ({ tests }: TestRun): TestCase[] =>
    tests?.filter(({ status, name }) => status !== 'skipped' && !FILE_NAME.test(name)) ?? [];
  const [passed, failed] = [idsOf(ran(passing)), ran(failing).filter(isFailure)];
  // The count tells this from a failed hook or import, which has a name that no passing run has.
  return (
    ran(passing).length < ran(failing).length &&
    failed.length > 0 &&
    !failed.some((test) => passed.has(testId(test)))
  );
}

/** Why a command failed. `passing` is the same command where it passed. With `coverage`, every test passed. */
export function causeOfFailure(
  run: TestRun,
  passing: TestRun,
): 'assertion' | 'build' | 'coverage' | 'unknown' {
  // What is also printed on a pass, such as the name of a test of errors, says nothing of a failure.
  const usual = new Set(passing.lines);
  const own = { ...run, lines: run.lines.filter((line) => !usual.has(line) && !LOW_COVERAGE.test(line)) };
  const [failed, known] = [failedTests(run), idsOf(passing.tests)];
  const isTest = (test: TestCase): boolean => known.has(testId(test)) && !FILE_NAME.test(test.name);
  if (failed.some(isTest) || says(own, FAILED_ASSERTION)) return 'assertion';
  if (says(own, FAILED_BUILD)) return 'build';
  if (failed.length > 0) return 'unknown';
  if (says(own, FAILED_TESTS)) return 'assertion';
  return says(run, [LOW_COVERAGE]) && says(run, PASSED_TESTS) ? 'coverage' : 'unknown';
}
