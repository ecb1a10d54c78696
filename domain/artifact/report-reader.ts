// Reads a test runner's report: JUnit's XML in its many dialects, or .NET's TRX.
// The parser forgives what runners get wrong, such as raw colour codes, and it expands no entity of a DTD.
import { Parser } from 'htmlparser2';
import { KB, shorten, storable } from '../common/text';
import type { Redact } from '../secret/redaction';
import { isFailure, type TestCase, type TestStatus } from './test-results';

const MAX_DEPTH = 100;
const MAX_NAME_LENGTH = 500;
const MAX_MESSAGE_LENGTH = KB;
const MAX_DETAILS_LENGTH = 4 * KB;

const ROOTS = ['testsuites', 'testsuite', 'TestRun'];
/** The elements that stand for one test, and those within them that say more about it. */
const TESTS = ['testcase', 'UnitTestResult', 'UnitTest'];
const PARTS = [
  'failure',
  'error',
  'skipped',
  'flakyFailure',
  'flakyError',
  'Message',
  'StackTrace',
  'TestMethod',
];

const TRX_STATUSES = new Map<string | undefined, TestStatus>([
  ['Passed', 'passed'],
  ['Failed', 'failed'],
  ['Error', 'error'],
  ['Timeout', 'error'],
  ['Aborted', 'error'],
]);

// pytest writes the escape character as `#x1B`.
// eslint-disable-next-line no-control-regex
const COLOURS = /(?:\x1b|#x1B)\[[\d;]{0,40}m/g;

interface Element {
  name: string;
  attributes: Record<string, string | undefined>;
  text: string;
  /** Of a test: the first of each kind. */
  parts: Record<string, Element | undefined>;
}

/** What a `testsuite` gives each of its tests. Its name includes those of the suites around it. */
interface Suite {
  name: string;
  file: string;
}

type Clean = (text: string | undefined, maxLength: number) => string;

/** Undefined if the text is no report. */
export function readReport(text: string): TestCase[] | undefined {
  const reader = new ReportReader();
  reader.write(text);
  return reader.end();
}

/** Takes a report piece by piece. Of one that was cut off, it gives the tests that are whole. */
export class ReportReader {
  /** Whether it gave up, because the report has more than `maxTests`. */
  isTooLarge = false;
  #isReport?: boolean;
  readonly #open: Element[] = [];
  readonly #suites: Suite[] = [];
  readonly #tests: TestCase[] = [];
  /** A TRX file names the class of each test after all results. */
  readonly #resultsById = new Map<string | undefined, TestCase[]>();
  readonly #parser = new Parser(
    {
      onopentag: (name, attributes) => this.#enter({ name, attributes, text: '', parts: {} }),
      ontext: (text) => this.#addText(text),
      onclosetag: () => this.#leave(),
    },
    { xmlMode: true },
  );

  /** Colour codes and entities can hide a secret from the file's redaction, and so would shortening from this one. */
  readonly #clean: Clean = (text = '', maxLength) =>
    shorten(storable(this.redact(text.replace(COLOURS, '').replaceAll('\r\n', '\n')).trim()), maxLength);

  constructor(
    private readonly maxTests = Infinity,
    private readonly redact: Redact = (text) => text,
  ) {}

  write(piece: string): void {
    if (this.#isReport !== false) this.#parser.write(piece);
  }

  end(): TestCase[] | undefined {
    return this.#isReport ? this.#tests : undefined;
  }

  #enter(element: Element): void {
    this.#isReport ??= ROOTS.includes(element.name);
    this.isTooLarge =
      element.name !== 'UnitTest' && TESTS.includes(element.name) && this.#tests.length >= this.maxTests;
    if (this.#open.push(element) > MAX_DEPTH || this.isTooLarge) this.#isReport = false;
    if (!this.#isReport) this.#parser.pause();
    else if (element.name === 'testsuite') this.#suites.push(this.#suiteOf(element));
  }

  #suiteOf({ attributes: { name, file } }: Element): Suite {
    const names = [this.#suites.at(-1)?.name, name !== 'undefined' && this.#clean(name, MAX_NAME_LENGTH)];
    return {
      name: shorten(names.filter(Boolean).join(' › '), MAX_NAME_LENGTH),
      file: this.#clean(file, MAX_NAME_LENGTH),
    };
  }

  #addText(text: string): void {
    const element = this.#open.at(-1);
    if (element && element.text.length <= MAX_DETAILS_LENGTH && PARTS.includes(element.name)) {
      element.text += text;
    }
  }

  #leave(): void {
    const element = this.#open.pop();
    if (!element) return;
    const { name, attributes } = element;
    if (PARTS.includes(name)) {
      const test = this.#open.findLast((each) => TESTS.includes(each.name));
      if (test) test.parts[name] ??= element;
    } else if (name === 'testsuite') {
      this.#suites.pop();
    } else if (name === 'testcase') {
      this.#tests.push(junitTest(element, this.#suites.at(-1), this.#clean));
    } else if (name === 'UnitTestResult') {
      const test = trxTest(element, this.#clean);
      this.#tests.push(test);
      if (!this.#resultsById.get(attributes.testId)?.push(test)) {
        this.#resultsById.set(attributes.testId, [test]);
      }
    } else if (name === 'UnitTest') {
      const suite = this.#clean(element.parts.TestMethod?.attributes.className, MAX_NAME_LENGTH);
      for (const test of this.#resultsById.get(attributes.id) ?? []) {
        test.suite = suite;
        if (test.name.startsWith(`${suite}.`)) test.name = test.name.slice(suite.length + 1);
      }
      this.#resultsById.delete(attributes.id);
    }
  }
}

function junitTest({ attributes, parts }: Element, suite: Suite | undefined, clean: Clean): TestCase {
  const { name, classname, time, file } = attributes;
  const status = junitStatus(attributes, parts);
  const flake = status === 'passed' ? (parts.flakyFailure ?? parts.flakyError) : undefined;
  const cause = parts.skipped ?? parts.failure ?? parts.error ?? flake;
  const details = clean(cause?.text, MAX_DETAILS_LENGTH);
  // node:test calls every class "test", and jest-junit repeats the test's name.
  const hasClass = classname && classname !== 'test' && classname !== name;
  return {
    suite: hasClass ? clean(classname, MAX_NAME_LENGTH) : (suite?.name ?? ''),
    name: clean(name, MAX_NAME_LENGTH),
    file: clean(file, MAX_NAME_LENGTH) || suite?.file || null,
    status,
    flaky: flake !== undefined,
    // Surefire writes 1,234.5 for a long test.
    seconds: finite(parseFloat(time?.replace(/,(?=.*\.)/, '') ?? '')),
    type: (isFailure({ status }) && clean(cause?.attributes.type, MAX_NAME_LENGTH)) || null,
    message: clean(cause?.attributes.message || details.split('\n', 1)[0], MAX_MESSAGE_LENGTH),
    details,
  };
}

/** A test that is marked as still to do may be both skipped and failed. It fails no run. */
function junitStatus({ status }: Element['attributes'], parts: Element['parts']): TestStatus {
  if (parts.skipped || status === 'notrun' || status === 'disabled') return 'skipped';
  return parts.failure ? 'failed' : parts.error ? 'error' : 'passed';
}

function trxTest(
  { attributes: { testName, outcome, duration = '' }, parts }: Element,
  clean: Clean,
): TestCase {
  const { Message, StackTrace } = parts;
  return {
    suite: '',
    name: clean(testName, MAX_NAME_LENGTH),
    file: null,
    status: TRX_STATUSES.get(outcome) ?? 'skipped',
    flaky: false,
    seconds: finite(duration.split(':', 3).reduce((seconds, part) => seconds * 60 + parseFloat(part), 0)),
    type: null,
    message: clean(Message?.text, MAX_MESSAGE_LENGTH),
    details: clean([Message?.text, StackTrace?.text].join('\n'), MAX_DETAILS_LENGTH),
  };
}

function finite(number: number): number | null {
  return Number.isFinite(number) ? number : null;
}
