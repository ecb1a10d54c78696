// Files that hold more than one part of a change: manifests, and source files with tests of their own.
import { isRecord, parseJson } from '../common/json';
import { nameOf } from '../workflow/protect';
import type { Part } from './parts';

export type Side = 'old' | 'new';

/** A changed file, by its parts. */
export interface Sections {
  changed: Part[];
  /** Its text with each part from the given side. Without this, the whole file goes with its first changed part. */
  compose?: (sideOf: (part: Part) => Side) => string;
  /** For a source file whose tests cannot be taken out: all of its old tests are still in it. */
  keepsOldTests?: boolean;
}

/** Empty for a side that lacks the file. */
export type Texts = Record<Side, string>;

const HARNESS_KEY = /^(scripts|config|wireit|jest|jest-junit|mocha|ava|tap|vitest|jasmine|nyc|c8|babel)$/;
const DEPENDENCY_KEY =
  /^(name|version|private|workspaces|overrides|resolutions|packageManager|(devE|e)ngines|pnpm|volta)$|[dD]ependencies(Meta)?$/;

// A pattern that is left open matches to the end of the text, `(?![^])`, so that no part is scanned twice.

/** What decides how tests run, in a manifest whose rest is dependencies. */
const HARNESS_IN: [name: RegExp, harness: RegExp][] = [
  [
    /^(pyproject\.toml|setup\.cfg)$/,
    /^\[(tool[.:](pytest|coverage|tox|poe|hatch\.envs|pdm\.scripts)|coverage:|tox:|testenv)[^]*?(?=^\[|(?![^]))/gm,
  ],
  [
    /^Cargo\.toml$/,
    /^\[(\[test\]|profile\.test)[^]*?(?=^\[|(?![^]))|^(test|doctest|harness|autotests|default-members) *=.*/gm,
  ],
  [
    /^pom\.xml$/,
    /<artifactId>maven-(surefire|failsafe)-plugin[^]*?(<\/plugin>|(?![^]))|<(skipI?T(est)?s|maven\.test\.|test>|testSourceDirectory|(excludedG|g)roups).*/g,
  ],
  [
    /^build\.gradle(\.kts)?$/,
    /^([ \t]*)(test|testing|tasks\b.{0,80}\b[Tt]est)\b(.{0,200}\{ *\r?\n[^]*?(^\1\}|(?![^]))|.*)/gm,
  ],
  [/\.((cs|fs|vb)proj|props|targets)$/, /<(IsTestProject|VSTest|RunSettings|Compile +Remove).*/g],
  [/\.slnx?$/, /^[ \t]*<?Project\b.*Test.*/gm],
];

/** Tests in a source file that cannot be taken out of it. */
const TESTS_IN: [name: RegExp, tests: RegExp][] = [
  [/\.py$/, /^[ \t]*>>> .*\r?\n.*|^(class \w+\(.{0,80}TestCase\)|def test_)[^]*/gm],
  [/\.[cm]?[jt]sx?$/, /\bif \(import\.meta\.vitest[^]*/g],
  [/\.rs$/, /^[ \t]*\/\/[/!].*\bassert.*|^#\[cfg\(test\)\]\s+mod \w+;|#\[(\w+::)?test\b[^]*/gm],
];

const RUST_TEST_FILE = /^#\[cfg\(test\)\]\s+mod \w+;\r?\n?/gm;
const RUST_TEST_MODULE = /^#\[cfg\(test\)\]\s+(#\[.*\]\s+){0,5}(pub )?mod \w+ \{[^]*/m;
const RUST_ITEM =
  /^(pub|fn|async|unsafe|impl|struct|enum|trait|type|const|static|use|macro_rules)\b(?! mod test)/m;

/** Whether a file of this name and part has to be read to be split. */
export function mayHaveSections(path: string, part: Part): boolean {
  const name = nameOf(path);
  if (part === 'code') return TESTS_IN.some(([pattern]) => pattern.test(name));
  return (
    part === 'dependencies' && (name === 'package.json' || HARNESS_IN.some(([pattern]) => pattern.test(name)))
  );
}

export function sectionsOf(path: string, texts: Texts): Sections {
  const name = nameOf(path);
  const patternIn = (table: [RegExp, RegExp][]): RegExp | undefined =>
    table.find(([pattern]) => pattern.test(name))?.[1];
  if (name === 'package.json') return packageSections(texts);
  const harness = patternIn(HARNESS_IN);
  if (harness) return { changed: changedParts(texts, 'dependencies', 'harness', harness) };
  if (/^vite\.config\./.test(name) && /\btest\s*:/.test(texts.old + texts.new)) {
    return { changed: ['harness'] };
  }
  const tests = patternIn(TESTS_IN);
  if (!tests) return { changed: ['code'] };
  return (name.endsWith('.rs') && rustSections(texts, tests)) || sourceSections(texts, tests);
}

/** `inner` is what the pattern matches, and `outer` the rest. A change of blanks alone goes with `outer`. */
function changedParts(texts: Texts, outer: Part, inner: Part, pattern: RegExp): Part[] {
  const differs = (take: (text: string) => string): boolean =>
    take(texts.old).replace(/\s+/g, '') !== take(texts.new).replace(/\s+/g, '');
  if (!differs((text) => text.match(pattern)?.join('') ?? '')) return [outer];
  return differs((text) => text.replace(pattern, '')) ? [outer, inner] : [inner];
}

/** Code may lie among such tests, so a file in which they have changed counts as both. */
function sourceSections(texts: Texts, tests: RegExp): Sections {
  if (!changedParts(texts, 'code', 'tests', tests).includes('tests')) return { changed: ['code'] };
  const kept = new Set(texts.new.match(tests));
  return {
    changed: ['code', 'tests'],
    keepsOldTests: (texts.old.match(tests) ?? []).every((test) => kept.has(test)),
  };
}

function packageSections(texts: Texts): Sections {
  const [old, fresh] = [texts.old, texts.new].map((text) => parseJson(text || '{}'));
  if (!isRecord(old) || !isRecord(fresh)) return { changed: ['harness'] };
  const sides = { old, new: fresh };
  const partOfKey = (key: string): Part =>
    HARNESS_KEY.test(key) ? 'harness' : DEPENDENCY_KEY.test(key) ? 'dependencies' : 'code';
  const keys = Object.keys({ ...fresh, ...old });
  const changed = keys.filter((key) => JSON.stringify(old[key]) !== JSON.stringify(fresh[key]));
  return {
    changed: changed.length > 0 ? [...new Set(changed.map(partOfKey))] : ['code'],
    compose(sideOf) {
      const entries = keys.map((key) => [key, sides[sideOf(partOfKey(key))][key]]);
      return `${JSON.stringify(Object.fromEntries(entries), null, 2)}\n`;
    },
  };
}

/** For the usual layout, in which a file ends with its module of tests. Undefined for any other. */
function rustSections(texts: Texts, otherTests: RegExp): Sections | undefined {
  // The old code would not name a new file, so its tests would pass there by not running.
  if (!texts.old) return undefined;
  const cut = (text: string): { code: string; tests: string } => {
    const tail = RUST_TEST_MODULE.exec(text)?.[0] ?? '';
    const head = text.slice(0, text.length - tail.length);
    const files = head.match(RUST_TEST_FILE)?.join('') ?? '';
    return { code: head.replace(RUST_TEST_FILE, '').trimEnd(), tests: `${files}${tail}` };
  };
  const sides = { old: cut(texts.old), new: cut(texts.new) };
  const { changed } = sourceSections({ old: sides.old.code, new: sides.new.code }, otherTests);
  if (changed.includes('tests') || RUST_ITEM.test(`${sides.old.tests}\n${sides.new.tests}`)) return undefined;
  const parts = (['code', 'tests'] as const).filter((part) => sides.old[part] !== sides.new[part]);
  return {
    changed: parts.length > 0 ? parts : ['code'],
    compose: (sideOf) => `${sides[sideOf('code')].code}\n\n${sides[sideOf('tests')].tests}`,
  };
}
