// Splits a change into code, tests, harness and dependencies, and says what each row of a proof gets of it.
import type { TestFacts } from './output';
import { hasDoubtfulName, type Hints, isFixture, type Part, partOf } from './parts';
import { mayHaveSections, type Sections, sectionsOf, type Side, type Texts } from './sections';

export interface Sides {
  code: Side;
  tests: Side;
}

export interface SplitFile extends Sections {
  path: string;
  /** Undefined for a file that was not read. */
  texts?: Texts;
  isRemoved: boolean;
}

const TEST =
  /(?<!(?<!\bt|Deno)\.)\b(it|test)(\.(each|concurrent|serial|skip|only))?\s?[(`]|\bdef test|\bfunc Test|#\[(\w+::)?test\b|@(Parameterized)?Test\b|\[(Fact|Theory|Test|TestMethod)\b/g;
const SKIP =
  /\b(it|test|describe|suite|context|t|this|pytest)\.(skip|only|todo|fixme|failing|fails)\b|\b(xit|xtest|xdescribe|fdescribe)\(|['"`],\s?\{\s?(skip|only|todo)\b|@(pytest\.mark|unittest)\.(skip|xfail|expectedFailure)|\bself\.skipTest\(|\bt\.Skip|^\/\/go:build ignore|#\[ignore|@(Disabled|Ignore)\b|\[Ignore\b|\bSkip = /gm;

const CHECKS = /(?<![.\w])(it|test|describe|expect)[(.]|\bassert|\bprocess\.exit/;
const LINE_COMMENT = /^[ \t]*(\/\/|#(?!\[)).*/gm;
const DATA_FILE = /\.(md|txt|json|csv|xml|html|png|jpe?g|svg|snap|snapshot|golden)$/;

export function needsReading(path: string, hints: Hints): boolean {
  const part = partOf(path, hints);
  return part === 'tests' ? !isFixture(path) : mayHaveSections(path, part);
}

export function splitFile(file: Omit<SplitFile, keyof Sections>, hints: Hints): SplitFile {
  const { path, texts } = file;
  const part = partOf(path, hints);
  if (
    part === 'tests' &&
    hasDoubtfulName(path, hints) &&
    texts &&
    !CHECKS.test(`${texts.old}\n${texts.new}`)
  ) {
    return { ...file, changed: ['code'] };
  }
  if (!mayHaveSections(path, part)) return { ...file, changed: [part] };
  if (texts) return { ...file, ...sectionsOf(path, texts) };
  // A manifest that is too large to read could hide anything.
  return { ...file, changed: part === 'dependencies' ? [part, 'harness'] : [part] };
}

export function pathsWith(files: SplitFile[], part: Part): string[] {
  return files.filter(({ changed }) => changed.includes(part)).map(({ path }) => path);
}

/** Whether a row gets tests or harness of the wrong side with it. */
export function isMixed({ changed, compose }: SplitFile): boolean {
  return changed.length > 1 && !compose;
}

/** One side of the file as it is, or a text made of both. */
export function versionIn({ changed, compose }: SplitFile, sides: Sides): Side | { text: string } {
  const sideOf = (part: Part): Side =>
    ({ code: sides.code, tests: sides.tests, harness: sides.tests, dependencies: 'new' as const })[part];
  const [first = 'new', ...others] = changed.map(sideOf);
  return compose && others.some((side) => side !== first) ? { text: compose(sideOf) } : first;
}

export function factsOf(files: SplitFile[]): Omit<TestFacts, 'ranNoTest'> {
  return {
    testsChanged: pathsWith(files, 'tests'),
    testsDisabled: disabledAmong(files.filter(({ changed }) => changed.includes('tests'))),
    harnessChanged: pathsWith(files, 'harness'),
  };
}

function disabledAmong(files: SplitFile[]): string[] {
  const counts = files.flatMap(({ path, texts, isRemoved }) => {
    if (!texts || DATA_FILE.test(path)) return [];
    const count = (pattern: RegExp, text: string): number => text.match(pattern)?.length ?? 0;
    // A file of bare assertions is one test.
    const least = (side: Side): number => Number(texts[side].trim() !== '' && (isRemoved || !texts.old));
    const tests = (side: Side): number =>
      Math.max(count(TEST, texts[side].replace(LINE_COMMENT, '')), least(side));
    const skipsMore = texts.old !== '' && count(SKIP, texts.new) > count(SKIP, texts.old);
    return { path, gained: tests('new') - tests('old'), skipsMore };
  });
  // Tests that have moved to another file are not lost.
  const hasFewer = counts.reduce((sum, { gained }) => sum + gained, 0) < 0;
  return counts
    .filter(({ gained, skipsMore }) => skipsMore || (hasFewer && gained < 0))
    .map(({ path }) => path);
}
