// Which commits of which public repositories are replayed, and what a proof should find in each.
import { execFileSync } from 'node:child_process';

export interface Repository {
  name: string;
  /** Commits are chosen from this one's history. */
  head: string;
  /** Pathspecs of the library itself, and of its tests. */
  source: string[];
  tests: string[];
  setup: string;
  command: string;
}

export interface Commit {
  repository: Repository;
  id: string;
  kind: 'fix' | 'refactoring';
  expected: { noticed: boolean; oldTestsPass: boolean };
}

/** Installs only what the tests need, at the same versions for every commit. */
const npm = (packages: string): string =>
  `npm install --prefix ~/tools --no-audit --no-fund --prefer-offline ${packages}\nln -s ~/tools/node_modules .`;

export const REPOSITORIES: Repository[] = [
  {
    name: 'tkem/cachetools',
    head: '28d4506',
    source: ['src', 'cachetools'],
    tests: ['tests'],
    setup: '',
    command: 'PYTHONPATH=src python3 -m unittest',
  },
  {
    name: 'more-itertools/more-itertools',
    head: '2fe1b2e',
    source: ['more_itertools/*.py'],
    tests: ['tests'],
    setup: '',
    command: 'python3 -m unittest tests.test_more',
  },
  {
    name: 'micromatch/picomatch',
    head: '4f41a8e',
    source: ['lib', 'index.js', 'posix.js'],
    tests: ['test'],
    setup: npm('mocha@10 fill-range@7'),
    command: 'node_modules/.bin/mocha --reporter dot',
  },
  {
    name: 'fastify/fast-uri',
    head: 'c6a74bf',
    source: ['lib', 'index.js'],
    tests: ['test'],
    setup: npm('tape@5 ajv@8 uri-js@4'),
    command: "node_modules/.bin/tape 'test/*.js'",
  },
  {
    name: 'delvedor/find-my-way',
    head: '31aa3ae',
    source: ['lib', 'index.js'],
    tests: ['test'],
    setup: npm('fast-deep-equal@3 fast-querystring@1 safe-regex2@5 proxyquire@2 rfdc@1'),
    // One process is far quicker, and takes every file but the one that alters Array.prototype.
    command: 'node --test --test-isolation=none $(ls test/*.test.js | grep -v for-in-loop)',
  },
];

const FIXES_EACH = 6;
const REFACTORINGS_EACH = 3;
const FIX = /\b(fix(es|ed)?|bug)\b/i;
const REFACTORING = /\b(refactor|simplif|clean ?up|perf\b)/i;
const NO_FIX =
  /\b(typos?|docs?|docstrings?|lint|flake8|ci|tests?|types|typing|feat|add|improve|convert|implementation|deprecate)\b/i;

/** Model-labelled, from each commit's diff: those of which a proof should find other than is usual for their kind. */
const UNUSUAL: Record<string, Partial<Commit['expected']>> = {
  // They change behaviour that an old test had pinned.
  '18e5930ced': { oldTestsPass: false },
  '9dda91f99b': { oldTestsPass: false },
  '91aa4c63f5': { oldTestsPass: false },
  '06f3181912': { oldTestsPass: false },
  '1080a300f9': { oldTestsPass: false },
  b8f95028e6: { oldTestsPass: false },
  // Its test is of something else.
  a2d34a0d4d: { noticed: false },
  // It only loosens three tests.
  d71c4ad9f8: { noticed: false, oldTestsPass: false },
  // They add and test some behaviour beside the refactoring.
  c17b0e3ded: { noticed: true },
  '992c1df719': { noticed: true },
};

/**
 * The newest commits since 2021, other than merges, that change the library: those whose subject speaks of a fix and that add
 * lines to the tests, and those whose subject speaks of a refactoring or of speed, and of no fix.
 */
export function commitsOf(repository: Repository, clone: string): Commit[] {
  const log = git(
    clone,
    'log',
    '--no-merges',
    '--full-history',
    '--since=2021-01-01',
    '--format=%H %s',
    repository.head,
    '--',
    ...repository.source,
  );
  const addsTests = (id: string): boolean =>
    /^[1-9]/m.test(git(clone, 'diff', '--numstat', `${id}^`, id, '--', ...repository.tests));
  const newest = (count: number, fits: (subject: string, id: string) => boolean): string[] => {
    const ids = [];
    for (const line of log.trim().split('\n')) {
      if (ids.length < count && fits(line.slice(41), line.slice(0, 40))) ids.push(line.slice(0, 40));
    }
    return ids;
  };
  const labelled = (kind: Commit['kind']) => (id: string) => {
    const expected = { noticed: kind === 'fix', oldTestsPass: true, ...UNUSUAL[id.slice(0, 10)] };
    return { repository, id, kind, expected };
  };
  return [
    ...newest(FIXES_EACH, (subject, id) => FIX.test(subject) && !NO_FIX.test(subject) && addsTests(id)).map(
      labelled('fix'),
    ),
    ...newest(REFACTORINGS_EACH, (subject) => REFACTORING.test(subject) && !FIX.test(subject)).map(
      labelled('refactoring'),
    ),
  ];
}

export function git(clone: string, ...args: string[]): string {
  return execFileSync('git', args, { cwd: clone, encoding: 'utf8', maxBuffer: Infinity });
}
