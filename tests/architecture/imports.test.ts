import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

const ROOT = join(__dirname, '../..');

/** What each part of the source may import besides itself and domain/. A file's part is the longest path that fits. */
const MAY_IMPORT = {
  'domain/': [],
  'server/': ['store/'],
  'server/settings.ts': [],
  'store/': ['server/settings.ts'],
  'integrations/': ['server/settings.ts'],
  'operations/': ['store/', 'integrations/', 'server/'],
  'api/': ['operations/', 'server/'],
  // The client is typed from these tables, so they must not lead on to the server.
  'api/routes/': [],
  'activities/': ['operations/', 'store/', 'integrations/', 'images/', 'server/'],
  'jobs/': ['activities/', 'operations/', 'store/', 'integrations/', 'server/'],
  'worker.ts': ['jobs/', 'activities/', 'operations/', 'server/'],
  'workflows/': [],
  'images/': [],
  'client/': [],
  'web/': ['client/'],
  'cli/': ['client/', 'server/'],
  // These run the servers, so they know more than the HTTP API.
  'cli/commands/stack.ts': ['cli/', 'client/', 'server/', 'api/main.ts', 'worker.ts'],
  'cli/stack/': ['cli/', 'client/', 'server/', 'activities/', 'store/', 'integrations/'],
};

/** These are bundled for places where the other part's code cannot run. */
const MAY_IMPORT_TYPES = { 'workflows/': ['activities/'], 'client/': ['api/routes/'] };

const PARTS = Object.keys(MAY_IMPORT).sort((a, b) => b.length - a.length);

function sourceFiles() {
  return PARTS.filter((part) => !PARTS.some((outer) => outer !== part && part.startsWith(outer)))
    .flatMap((part) =>
      part.endsWith('/')
        ? readdirSync(join(ROOT, part), { recursive: true }).map((file) => part + file)
        : part,
    )
    .filter((file) => /\.tsx?$/.test(file) && !/\/(generated|node_modules)\//.test(file));
}

/** The source files that a text imports, re-exports or loads with `import()`. */
function importsIn(file, text) {
  return ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .flatMap(({ fileName }) => {
      const path = join(dirname(file), fileName.replace(/\.js$/, ''));
      return (
        [`${path}.ts`, `${path}.tsx`, `${path}/index.ts`].find((each) => existsSync(join(ROOT, each))) ?? []
      );
    });
}

function findCircles(sources) {
  const circles = [];
  const visited = new Set();
  const visit = (file, path) => {
    if (path.includes(file)) circles.push([...path.slice(path.indexOf(file)), file].join(' → '));
    if (visited.has(file)) return;
    visited.add(file);
    for (const next of importsIn(file, sources[file] ?? '')) visit(next, [...path, file]);
  };
  for (const file of Object.keys(sources)) visit(file, []);
  return circles;
}

function findForbidden(sources) {
  return Object.entries(sources).flatMap(([file, text]) => {
    const part = PARTS.find((each) => file.startsWith(each));
    const values = importsIn(file, text.replace(/^(import|export) type [^;]*;/gm, ''));
    const isAllowed = (imported) =>
      [
        part,
        'domain/',
        ...MAY_IMPORT[part],
        ...(values.includes(imported) ? [] : (MAY_IMPORT_TYPES[part] ?? [])),
      ].some((allowed) => imported.startsWith(allowed));
    return importsIn(file, text).flatMap((imported) => (isAllowed(imported) ? [] : `${file} → ${imported}`));
  });
}

const SOURCES = Object.fromEntries(
  sourceFiles().map((file) => [file, readFileSync(join(ROOT, file), 'utf8')]),
);

const withLine = (file, line) => ({ ...SOURCES, [file]: `${line}\n${SOURCES[file]}` });

test('no source files import each other in a circle, not even for a type', () => {
  expect(findCircles(SOURCES)).toEqual([]);
});

test('each part imports only the parts below it', () => {
  expect(findForbidden(SOURCES)).toEqual([]);
});

test('a circle is found when a type closes it', () => {
  const circles = findCircles(withLine('domain/common/text.ts', "import type { X } from './json';"));
  expect(circles).toContainEqual(expect.stringMatching(/json\.ts → \S+text\.ts/));
});

test.each([
  ['domain/common/text.ts', "import type { X } from '../../store/users';", 'store/users.ts'],
  ['store/users.ts', "await import('../operations/services.js');", 'operations/services.ts'],
  ['workflows/agent-run.ts', "export { x } from '../activities';", 'activities/index.ts'],
])('%s may not say %s', (file, line, imported) => {
  expect(findForbidden({ [file]: line })).toEqual([`${file} → ${imported}`]);
});
