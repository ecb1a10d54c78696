// A script that empties each test which a commit has added or changed. It finds tests by their indentation.
import { shellWord } from '../../domain/common/text';
import { type Commit, git } from './commits';

const OPENS_TEST = /^( *)((?:it|test)(?=\()|def test\w*\(.*)/;

export function hollowScript({ repository, id }: Commit, clone: string): string {
  const diff = (...args: string[]): string => git(clone, 'diff', '--no-renames', `${id}^`, id, ...args);
  const paths = diff('--name-only', '--diff-filter=d', '--', ...repository.tests)
    .trim()
    .split('\n');
  const scripts = paths.flatMap((path) => {
    const changed = [...diff('--unified=0', '--', path).matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm)].map(
      ([, first, count = '1']) => ({
        first: Number(first),
        last: Number(first) + Math.max(Number(count) - 1, 0),
      }),
    );
    const edits = testsIn(git(clone, 'show', `${id}:${path}`).trimEnd().split('\n'))
      .filter((test) => changed.some(({ first, last }) => first <= test.last && last >= test.first))
      .map(({ first, last, emptied }) => `-e ${shellWord(`${first},${last}c\\${emptied}`)}`);
    return edits.length > 0 ? `sed -i ${edits.join(' ')} ${shellWord(path)}` : [];
  });
  if (scripts.length === 0) throw new Error(`Found no test to empty in ${id}`);
  return scripts.join('\n');
}

/** With lines counted from 1. One that is inside another is left out. */
function testsIn(lines: string[]): { first: number; last: number; emptied: string }[] {
  const tests = [];
  for (let index = 0; index < lines.length; index++) {
    const [, indent, opening] = OPENS_TEST.exec(lines[index]) ?? [];
    if (!opening) continue;
    const first = index + 1;
    const isPython = opening.startsWith('def');
    const closes = new RegExp(`^${indent}([})]|(it|test)\\(.*\\);?$)`);
    const goesOn = (): boolean =>
      isPython
        ? !lines[index + 1].trim() || lines[index + 1].startsWith(`${indent} `)
        : !closes.test(lines[index]);
    while (index + 1 < lines.length && goesOn()) index++;
    const emptied = isPython ? `${opening} pass` : `${opening}('emptied ${first}', async () => {});`;
    tests.push({ first, last: index + 1, emptied: indent + emptied });
  }
  return tests;
}
