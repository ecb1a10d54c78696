// Many test runners write no report unless a project sets one up, but their output names the tests that failed.
import { stripVTControlCharacters } from 'node:util';

/** The name is the first group. */
const FAILURES = {
  jest: /^ {2}● (?!Console$|Test suite failed to run$)(.+)$/gm,
  vitest: /^ FAIL {2}(.+ > .+)$/gm,
  // Its suites come first, each on a line of its own.
  mocha: /^ {2}\d+\) ((?:.+\n {7,}(?=\S)){0,20}?.+):$/gm,
  node: /^ *✖ (.+) \([\d.]+ms\)$/gm,
  go: /^ *--- FAIL: (\S+)/gm,
  cargo: /^test (.+) \.\.\. FAILED$/gm,
  tap: /^ *not ok \d+ (?:- )?(?!.*# TODO)(.+)$/gm,
  unittest: /^(?:FAIL|ERROR): (\w+ \([\w.]+\))/gm,
};

export function failedInLog(lines: string[]): string[] {
  const log = lines.map((line) => stripVTControlCharacters(line).trimEnd()).join('\n');
  const names = Object.values(FAILURES).flatMap((pattern) => [...log.matchAll(pattern)]);
  return [...new Set(names.map(([, name = '']) => name.replace(/\n +/g, ' › ')))];
}
