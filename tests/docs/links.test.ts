import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { PACKAGE_ROOT } from '../../server/settings';
import { Repo } from '../support/repo';
import { nodesOf, textOf } from './markdown';

const exists = (path) => existsSync(join(PACKAGE_ROOT, path));

const files = new Repo(PACKAGE_ROOT)
  .git('ls-files', '-z', '--cached', '--others', '--exclude-standard')
  .split('\0')
  .filter((path) => path && path !== 'node_modules' && exists(path));
const pages = files.filter((path) => path.endsWith('.md'));
const nodes = new Map(pages.map((page) => [page, nodesOf(page)]));

/** As GitHub makes them: a heading that comes again gets `-1`, `-2` and so on. */
function anchorsOf(page) {
  const slugs = nodes
    .get(page)
    .filter(({ type }) => type === 'heading')
    .map((heading) =>
      textOf(heading)
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    );
  return slugs.map((slug, index) => {
    const repeats = slugs.slice(0, index).filter((earlier) => earlier === slug).length;
    return repeats ? `${slug}-${repeats}` : slug;
  });
}

/** What a page's relative links and pictures lead to, as paths from the package's root. */
function targetsOf(page) {
  return nodes
    .get(page)
    .filter(({ url }) => url !== undefined && !URL.canParse(url))
    .map(({ url }) => (url.startsWith('#') ? page + url : posix.join(posix.dirname(page), url)));
}

function isBroken(target) {
  const [path, anchor] = target.split('#');
  return anchor === undefined ? !exists(path) : !(nodes.has(path) && anchorsOf(path).includes(anchor));
}

test.each(pages)('the links in %s lead to files and headings that exist', (page) => {
  expect(targetsOf(page).filter(isBroken)).toEqual([]);
});

test('the pages that the source names exist', () => {
  // Tests also make up repositories, with docs of their own.
  const sources = files.filter((path) => !/\.(md|png|test\.ts)$|^package-lock\.json$/.test(path));
  const named = sources.flatMap(
    (path) =>
      readFileSync(join(PACKAGE_ROOT, path), 'utf8').match(/(?<![\w/.-])docs\/[\w/-]+\.md(#[\w-]+)?/g) ?? [],
  );

  expect(named).toContain('docs/server/deploy.md');
  expect(named.filter(isBroken)).toEqual([]);
});

test('the index lists every page', () => {
  const listed = ['docs/README.md', ...targetsOf('docs/README.md')];

  expect(pages.filter((page) => page.startsWith('docs/') && !listed.includes(page))).toEqual([]);
});

test('every picture is shown on a page', () => {
  const shown = pages.flatMap(targetsOf);

  expect(files.filter((path) => path.startsWith('docs/pictures/') && !shown.includes(path))).toEqual([]);
});
