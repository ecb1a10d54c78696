import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { factsOf } from '../../domain/proof/split';
import { readChange } from '../../operations/proof/change';
import { listHunks, treeWith, treeWithout } from '../../operations/proof/trees';
import { makeRepo } from '../support/repo';

const OLD_CODE = { code: 'old', tests: 'new' } as const;
const OLD_TESTS = { code: 'new', tests: 'old' } as const;

/** The change from `origin` to the repository's head. */
async function changeIn(repo, origin, { base = null, input = {} } = {}) {
  const source = { repo: join(repo.path, '.git'), origin, base, target: base } as never;
  const range = { from: origin, to: repo.git('rev-parse', 'HEAD') };
  const change = await readChange(source, {
    root: { input } as never,
    range,
    command: 'npm test',
    testPatterns: [],
  });
  return { source, change, tree: (sides) => treeWith(source, change, sides) };
}

test('a row is exact for a file that became a folder, a link, and names and texts that are not UTF-8', async () => {
  const repo = makeRepo({ lib: 'old', 'test/gone.js': 'old', 'test/data': 'old' });
  const origin = repo.git('rev-parse', 'HEAD');
  for (const path of ['lib', 'test/gone.js', 'test/data']) rmSync(join(repo.path, path));
  symlinkSync('../lib', join(repo.path, 'test/data'));
  writeFileSync(
    Buffer.concat([Buffer.from(`${repo.path}/test/caf`), Buffer.from([0xe9])]),
    Buffer.from([0xff]),
  );
  const commit = repo.commit({ 'lib/new.js': 'new' });
  const { tree } = await changeIn(repo, origin);
  const entry = (at, path) => repo.git('rev-parse', `${at}:${path}`);

  const [oldCode, oldTests] = [await tree(OLD_CODE), await tree(OLD_TESTS)];

  expect([entry(oldCode, 'lib'), entry(oldCode, 'test')]).toEqual([
    entry(origin, 'lib'),
    entry(commit, 'test'),
  ]);
  expect([entry(oldTests, 'lib'), entry(oldTests, 'test')]).toEqual([
    entry(commit, 'lib'),
    entry(origin, 'test'),
  ]);
});

test('a manifest with a BOM and CRLFs is split, and the script that it runs is harness', async () => {
  const manifest = (main) =>
    `\uFEFF${JSON.stringify({ main, scripts: { test: `bash ci.sh ${main}` } }, null, 2).replaceAll('\n', '\r\n')}`;
  const repo = makeRepo({ 'package.json': manifest('old'), 'ci.sh': 'mocha' });
  const origin = repo.git('rev-parse', 'HEAD');
  repo.commit({ 'package.json': manifest('new'), 'ci.sh': 'true' });
  const { change, tree } = await changeIn(repo, origin);

  expect(factsOf(change.files).harnessChanged).toEqual(['ci.sh', 'package.json']);
  expect(JSON.parse(repo.git('show', `${await tree(OLD_TESTS)}:package.json`))).toEqual({
    main: 'new',
    scripts: { test: 'bash ci.sh old' },
  });
});

test("what came with the base is no part of the change, and a revision's change is its whole pull request", async () => {
  const repo = makeRepo();
  const fork = repo.git('rev-parse', 'HEAD');
  const base = { name: 'main', commit: repo.commit({ 'jest.config.js': 'theirs' }) };
  repo.git('checkout', '-b', 'work', fork);
  const published = repo.commit({ '.npmrc': 'first round' });
  repo.git('merge', '--no-edit', 'main');
  repo.commit({ 'a.txt': 'second round' });
  const pathsSince = async (origin, input?) =>
    (await changeIn(repo, origin, { base, input })).change.files.map(({ path }) => path);

  expect(await pathsSince(fork)).toEqual(['.npmrc', 'a.txt']);
  expect(await pathsSince(published)).toEqual(['a.txt']);
  expect(await pathsSince(published, { revision: {} })).toEqual(['.npmrc', 'a.txt']);
});

test('a hunk is undone alone, and tests and documentation have none', async () => {
  const repo = makeRepo({ 'a.js': '1\r\n2\r\n3' });
  const origin = repo.git('rev-parse', 'HEAD');
  const commit = repo.commit({ 'a.js': 'one\r\n2\r\nthree', 'a.test.js': 'new', 'README.md': 'new' });
  const { source, tree } = await changeIn(repo, origin);
  const texts = [];

  for (const hunk of await listHunks(source, commit, await tree(OLD_CODE))) {
    texts.push(repo.git('show', `${await treeWithout(source, commit, hunk)}:a.js`));
  }

  expect(texts).toEqual(['1\r\n2\r\nthree', 'one\r\n2\r\n3']);
});
