import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { commitMessage, patchMessage } from '../../domain/run/commit-message';
import { applyPatch, fingerprintOf } from '../../operations/work/apply-patch';
import { Repo } from '../support/repo';

const lines = (changes = {}) =>
  Array.from({ length: 20 }, (_, index) => `${changes[index] ?? `line ${index}`}\n`).join('');

let repo, origin, source;
beforeAll(() => {
  repo = new Repo(mkdtempSync(join(tmpdir(), 'patches-')));
  repo.git('init', '--initial-branch=main');
  origin = repo.commit({ 'a.txt': lines(), 'run.sh': 'true\n', 'logo.bin': '\0one', 'old.txt': 'old\n' });
  source = { repo: join(repo.path, '.git'), origin, target: null, signal: new AbortController().signal };
});
afterAll(() => rmSync(repo.path, { recursive: true }));

/** `change` is some files, or a function that edits the checkout. */
function commitOn(parent, change) {
  repo.git('checkout', '--detach', parent);
  return repo.commit(typeof change === 'function' ? void change() : change);
}

const apply = (from, to, onto, target = null) =>
  applyPatch({ ...source, target }, { key: 'b', from, to }, onto);
const show = (tree, path) => repo.git('show', `${tree}:${path}`);
const makeExecutable = () => chmodSync(join(repo.path, 'run.sh'), 0o755);

describe('a patch', () => {
  test('keeps its modes, binaries and deletes, and follows a file that was renamed', async () => {
    const onto = commitOn(origin, () =>
      repo.write({ 'a.txt': lines({ 0: 'first' }) }).git('mv', 'a.txt', 'b.txt'),
    );
    const to = commitOn(origin, () => {
      repo.write({ 'a.txt': lines({ 19: 'last' }), 'logo.bin': '\0two' }).git('rm', 'old.txt');
      makeExecutable();
    });

    const { tree, conflicts, parents } = await apply(origin, to, onto);

    expect([conflicts, parents]).toEqual([[], [onto]]);
    expect(repo.git('ls-tree', '--format=%(objectmode) %(path)', tree)).toBe(
      '100644 b.txt\n100644 logo.bin\n100755 run.sh',
    );
    expect([show(tree, 'b.txt'), show(tree, 'logo.bin')]).toEqual([
      lines({ 0: 'first', 19: 'last' }).trim(),
      '\0two',
    ]);
  });

  test('brings nothing of what it was made on', async () => {
    const from = commitOn(origin, { 'other.txt': 'other' });
    const to = commitOn(from, { 'own.txt': 'own' });

    expect(repo.git('diff', '--name-only', origin, (await apply(from, to, origin)).tree)).toBe('own.txt');
  });

  test('names every kind of clash, and marks those of text', async () => {
    const onto = commitOn(origin, {
      'a.txt': lines({ 3: 'ours' }),
      'logo.bin': '\0ours',
      'old.txt': 'new\n',
    });
    const to = commitOn(origin, () =>
      repo.write({ 'a.txt': lines({ 3: 'theirs' }), 'logo.bin': '\0theirs' }).git('rm', 'old.txt'),
    );

    const { tree, conflicts } = await apply(origin, to, onto);

    expect(conflicts).toEqual(['a.txt', 'logo.bin', 'old.txt']);
    expect(show(tree, 'a.txt')).toContain(
      '<<<<<<< already-there\nours\n=======\ntheirs\n>>>>>>> your-change',
    );
  });

  test('clashes again while it has the markers of an earlier clash, wherever they are', async () => {
    const onto = commitOn(origin, { 'a.txt': lines({ 3: 'ours' }) });
    const { tree } = await apply(origin, commitOn(origin, { 'a.txt': lines({ 3: 'theirs' }) }), onto);
    const marked = repo.git('commit-tree', tree, '-p', onto, '-m', 'Sent back');
    const renamed = commitOn(marked, () => repo.git('mv', 'a.txt', 'b.txt'));
    const quoting = commitOn(onto, { 'git.md': '<<<<<<< HEAD\n=======\n>>>>>>> topic\n' });
    const conflictsOf = async (from, to) => (await apply(from, to, from)).conflicts;

    expect(await conflictsOf(onto, marked)).toEqual(['a.txt']);
    expect(await conflictsOf(onto, renamed)).toEqual(['b.txt']);
    expect(await conflictsOf(onto, quoting)).toEqual([]);
    expect(await conflictsOf(marked, commitOn(marked, { 'a.txt': lines() }))).toEqual([]);
  });

  test('clashes if it adds to a folder that has been split up', async () => {
    const from = commitOn(origin, { 'lib/one.txt': 'one\n', 'lib/two.txt': 'two\n' });
    const onto = commitOn(from, () =>
      repo.write({ 'api/one.txt': 'one\n', 'web/two.txt': 'two\n' }).git('rm', '-r', 'lib'),
    );

    expect((await apply(from, commitOn(from, { 'lib/new.txt': 'new\n' }), onto)).conflicts).toEqual(['lib']);
  });

  describe('of a branch that merged the base', () => {
    let main, to;
    beforeAll(() => {
      main = commitOn(origin, { 'a.txt': lines({ 3: 'from main' }) });
      commitOn(origin, { 'own.txt': 'own' });
      repo.git('merge', '--no-edit', main);
      to = repo.git('rev-parse', 'HEAD');
    });

    test('leaves out what came with it, where the base has gone on', async () => {
      const onto = commitOn(main, { 'a.txt': lines({ 3: 'later' }) });

      const { tree, ...rest } = await apply(origin, to, onto, { name: 'main', commit: main });

      expect(rest).toEqual({ conflicts: [], parents: [onto] });
      expect(repo.git('diff', '--name-only', onto, tree)).toBe('own.txt');
    });

    test('stays a merge, where the base is missing', async () => {
      const { tree, parents } = await apply(origin, to, origin, { name: 'main', commit: main });

      expect([tree, parents]).toEqual([repo.git('rev-parse', `${to}^{tree}`), [origin, main]]);
    });
  });
});

describe('a fingerprint', () => {
  const of = (change, from = origin) => fingerprintOf(source, { from, to: commitOn(from, change) });

  test('is the same at other line numbers, and among other lines', async () => {
    const moved = commitOn(origin, { 'a.txt': `function top() {\n${lines({ 9: 'near' })}` });

    expect(await of({ 'a.txt': `function top() {\n${lines({ 9: 'near', 10: 'new' })}` }, moved)).toBe(
      await of({ 'a.txt': lines({ 10: 'new' }) }),
    );
  });

  test('differs for any byte, path or mode', async () => {
    const long = 'x'.repeat(200_000);
    const texts = [
      'new',
      'new ',
      '\tnew',
      'new\r',
      'x\rindex 1',
      'x\rindex 2',
      '@@ 1',
      '@@ 2',
      `${long}1`,
      `1${long}`,
    ];
    const changes = [
      ...texts.map((text) => ({ 'a.txt': lines({ 10: text }) })),
      ...['\0two', '\0three'].map((bytes) => ({ 'logo.bin': bytes })),
      ...[[0xfe], [0xff], [0xff, 10]].map((bytes) => ({ 'new.txt': Buffer.from(bytes) })),
      ...['b.txt', 'c.txt'].map((name) => () => repo.git('mv', 'a.txt', name)),
      () => makeExecutable(repo.write({ 'a.txt': lines({ 10: 'new' }) })),
    ];

    const prints = new Set();
    for (const change of changes) prints.add(await of(change));

    expect(prints.size).toBe(changes.length);
  });
});

describe("a patch's commit message", () => {
  const messageWith = (message, followUpOfRunId = null) =>
    patchMessage(
      { title: 'Add totals' },
      { id: 'visit', spec: {}, input: { issue: { url: 'https://forge.test/a/b/issues/12' } } },
      { type: 'sandbox', spec: { agent: 'claude', model: 'opus' }, message, followUpOfRunId },
    );
  const FOOT =
    'Made in Runtree by claude (opus).\n\nIssue: https://forge.test/a/b/issues/12\nRuntree-Run: visit';

  test('has the title, a short summary and the issue', () => {
    expect(messageWith('Sums the cart.\nIt rounds once.')).toBe(
      `Add totals\n\nSums the cart.\nIt rounds once.\n\n${FOOT}`,
    );
  });

  test.each([
    ['Fixes #3'],
    ['Closes GH-3'],
    ['Closes https://forge.test/a/b/issues/3'],
    ['Thanks to @ada'],
    ['Done [skip ci]'],
    ['Done\n\nSigned-off-by: Ada'],
    [' Co-authored-by: Ada'],
    ['Done\n\ndiff --git a/a b/b\nrename from a\nrename to b'],
    ['Done \x1b'],
    ['long '.repeat(101)],
    ['Resolved the conflict', 'earlier'],
  ])('does not quote %j', (message, followUpOfRunId = null) => {
    expect(messageWith(message, followUpOfRunId)).toBe(`Add totals\n\n${FOOT}`);
  });
});

test.each([
  ['Fixes #7', 'Fixes (see #7)'],
  ['Crash\nCLOSES:  a/b#7, reopens !8', 'Crash CLOSES (see a/b#7), reopens (see !8)'],
  ['Implements issues #7 and #8', 'Implements (see issues #7) and #8'],
  ['Resolve GH-7', 'Resolve (see GH-7)'],
  ['Fix https://forge.test/a/b/issues/7', 'Fix (see https://forge.test/a/b/issues/7)'],
  ['Fix UTF-8 in the prefix #7', 'Fix UTF-8 in the prefix #7'],
])('the title %j closes no issue from a commit', (title, subject) => {
  const run = { id: 'run', title, nodeId: null, spec: { agent: 'command' }, input: {} };
  const messages = [commitMessage(run, run), patchMessage({ title }, run, undefined)];
  expect(messages.map((message) => message.split('\n')[0])).toEqual([subject, subject]);
});

test('a title that a member typed still closes its issue', () => {
  const spec = { agent: 'command', title: 'Fix #12', issue: null };
  const run = { id: 'run', title: spec.title, nodeId: null, spec, input: {}, triggerKind: 'manual' };
  const subject = (each) => commitMessage(each, each).split('\n')[0];

  expect(subject(run)).toBe('Fix #12');
  expect(subject({ ...run, triggerKind: 'email' })).toBe('Fix (see #12)');
  expect(subject({ ...run, spec: { ...spec, issue: { number: 3 } } })).toBe('Fix (see #12)');
});
