// Which changes a gate's `protect` refuses.
import { line } from '../common/text';

export const Pattern = line(500)
  .regex(/^[^{}]*$/, 'cannot hold braces. List each pattern by itself')
  .regex(/^(?!.*, )/, 'holds several patterns. List each by itself')
  .regex(/^(?!.*\\[^[\]])(?!.*\\$)/, 'has a backslash, so it would match nothing. Put / between folders')
  .regex(
    /^(?!['"`“”„‘’]).*(?<!['"`“”‘’])$/,
    'has quotes as a part of it, so it would match nothing. Remove them',
  )
  .regex(/^(?![/:!])(?!(.*\/)?\.\.(\/|$))/, "must be a path or glob from the repository's root");

const TEST_FOLDER = /(^|\/)(tests?|specs?|e2e|__tests__|__snapshots__|testdata|[\w.]+\.Tests?)\//;
const TEST_NAME = /[._-](test|spec)\.\w+$|^test[_-].*\.\w+$|Tests?\.(java|kt|cs)$/;

/** Test runners load these by their names, so a new one can change how the old tests run. */
const HARNESS_NAME =
  /^\.|^(conftest|__init__|sitecustomize)\.py$|^(package\.json|mocha\.opts)$|\.config\.\w+$|\.(ini|cfg|toml|props|targets)$/;

/** By the usual names of the six languages. A test's fixtures count too, and the files that the repository has `declared`. */
export function isTestFile(path: string, declared: string[] = []): boolean {
  return (hasTestName(path) || declared.includes(path)) && !HARNESS_NAME.test(nameOf(path));
}

export function hasTestName(path: string): boolean {
  return TEST_FOLDER.test(path) || TEST_NAME.test(nameOf(path));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** As git takes it: from the root, and without a folder's last slash. */
function plainPattern(pattern: string): string {
  return pattern.replace(/^\.\/|\/$/g, '');
}

/** The second covers what is inside a folder that a glob matches, which git would leave out. */
export function pathspecsOf(pattern: string): string[] {
  const glob = `:(glob)${plainPattern(pattern)}`;
  return [glob, `${glob}/**`];
}

/** A fix should bring its test, so a new test is welcome unless a pattern names that very file. */
export function mayBeAdded(path: string, patterns: string[], declared?: string[]): boolean {
  return isTestFile(path, declared) && !patterns.map(plainPattern).includes(path);
}
