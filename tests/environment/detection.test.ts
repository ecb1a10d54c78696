import { nodeOfCi } from '../../domain/environment/ci-node';
import { devcontainerImage } from '../../domain/environment/devcontainer';
import { detectVerify } from '../../domain/environment/verify';
import { mayBeAdded } from '../../domain/workflow/protect';

const repoOf = (files) => ({ paths: Object.keys(files), read: async (path) => files[path] });
const manifest = (scripts, more = {}) => JSON.stringify({ scripts, ...more });
const TESTED = manifest({ test: 'jest' });

test.each([
  [
    'the three scripts',
    { 'package.json': manifest({ lint: 'eslint', build: 'tsc', test: 'jest', 'type-check': 'tsc' }) },
    { test: 'npm test', lint: 'npm run lint', typecheck: 'npm run type-check' },
  ],
  ['pnpm', { 'package.json': TESTED, 'pnpm-lock.yaml': '' }, { test: 'pnpm test' }],
  [
    'Yarn',
    { 'package.json': manifest({ test: 'jest' }, { packageManager: 'yarn@4.1.0' }) },
    { test: 'yarn test' },
  ],
  [
    "npm's placeholder",
    { 'package.json': manifest({ test: 'echo "Error: no test specified" && exit 1' }) },
    {},
  ],
  [
    'a script that watches',
    { 'package.json': manifest({ test: 'react-scripts test' }) },
    { test: 'CI=true npm test' },
  ],
  ['Vitest', { 'package.json': manifest({ test: 'vitest --coverage' }) }, { test: 'CI=true npm test' }],
  ['Vitest, once', { 'package.json': manifest({ test: 'vitest run' }) }, { test: 'npm test' }],
  ['a broken manifest', { 'package.json': '{' }, {}],
  [
    'a workspace with tests at its root',
    { 'package.json': manifest({ test: 'turbo test' }, { workspaces: ['p/*'] }), 'p/a/package.json': TESTED },
    { test: 'npm test' },
  ],
  [
    'a workspace without',
    {
      'package.json': manifest({ lint: 'eslint' }, { workspaces: ['p/*'] }),
      'yarn.lock': '',
      'p/a/package.json': manifest({ test: 'jest', lint: 'eslint' }),
      'p/b/package.json': manifest({}),
      'p/c d/package.json': TESTED,
    },
    { test: "(cd ./p/a && yarn test) && (cd './p/c d' && yarn test)", lint: 'yarn run lint' },
  ],
  [
    'a large one',
    {
      'package.json': manifest({}, { workspaces: ['p/*'] }),
      'yarn.lock': '',
      ...Object.fromEntries(Array.from({ length: 40 }, (_, index) => [`p/${index}/package.json`, TESTED])),
    },
    { test: 'npm run test --workspaces --if-present' },
  ],
  ['examples and vendored code', { 'examples/a/package.json': TESTED, 'vendor/b/go.mod': '' }, {}],
  ['pytest', { 'requirements-dev.txt': 'pytest==8.0\n' }, { test: 'python3 -m pytest' }],
  [
    'pytest with uv',
    { 'pyproject.toml': '[tool.pytest.ini_options]', 'uv.lock': '' },
    { test: 'uv run pytest' },
  ],
  [
    'pytest with Poetry',
    { 'pyproject.toml': '', 'poetry.lock': '', 'tests/conftest.py': '' },
    { test: 'poetry run pytest' },
  ],
  ['Python without pytest', { 'requirements.txt': 'flask\n' }, {}],
  ['Rust', { 'Cargo.toml': '', 'crates/a/Cargo.toml': '' }, { test: 'cargo test --workspace' }],
  [
    'Go modules',
    { 'go.mod': '', 'tools/go.mod': '' },
    { test: 'go test ./... && (cd ./tools && go test ./...)' },
  ],
  ['a solution', { 'Shop.sln': '', 'T/Shop.Tests.csproj': '' }, { test: 'dotnet test ./Shop.sln' }],
  [
    'no solution',
    { 'S/Shop.csproj': '', 'T/Shop.Tests.csproj': '' },
    { test: '(cd ./T && dotnet test ./Shop.Tests.csproj)' },
  ],
  ["Gradle's wrapper", { 'build.gradle': '', gradlew: '' }, { test: 'bash gradlew test' }],
  ['Maven', { 'pom.xml': '', 'core/pom.xml': '' }, { test: 'mvn --batch-mode test' }],
  ['Gradle', { 'settings.gradle.kts': '', 'app/build.gradle.kts': '' }, { test: 'gradle test' }],
  [
    'two languages',
    { 'go.mod': '', 'web/package.json': TESTED },
    { test: '(cd ./web && npm test) && go test ./...' },
  ],
])('verify is detected for %s', async (_, files, commands) => {
  expect((await detectVerify(repoOf(files), '')).commands).toEqual(commands);
});

test("a dev container's image is read from JSON with comments", async () => {
  const path = '.devcontainer/devcontainer.json';
  const text = `// "image": "not/this"\r\n{\r\n  "name": "a \\" // b, }", /* { */\r\n  "image": "acme/dev:1", // ours\r\n  "mounts": ["x",],\r\n}`;

  expect(
    await devcontainerImage(repoOf({ '.devcontainer/b/devcontainer.json': '{"image":"b"}', [path]: text })),
  ).toEqual({ image: 'acme/dev:1', path });
});

test.each([
  '{ "build": { "dockerfile": "Dockerfile" } }',
  '{ "image": "${localEnv:IMAGE}" }',
  '{ "image": 3 }',
  '/* "',
  '',
])('the dev container %j offers no image', async (text) => {
  expect(await devcontainerImage(repoOf({ '.devcontainer.json': text }))).toBeNull();
});

test('a file that the repository declares a test may be added to a protected folder, unless a runner loads it', () => {
  const declared = ['checks/new.js', 'checks/conftest.py'];

  expect(
    ['checks/new.js', 'checks/other.js', 'checks/conftest.py'].filter((path) =>
      mayBeAdded(path, ['checks'], declared),
    ),
  ).toEqual(['checks/new.js']);
});

test.each([
  ['a matrix', 'jobs: { test: { strategy: { matrix: { nodejs: [8, 18.x, 10] } } } }', '18'],
  [
    'a step',
    "steps:\r\n  - with:\r\n      node-version: '20.11' # pinned\r\n  - with: { node-version: '${{ matrix.node }}' }",
    '20',
  ],
  ['a CI that follows the latest', "node_js: [14, 'lts/*']", undefined],
  ['a broken file', 'node: *nowhere', undefined],
  ['a value that contains itself', 'jobs: &jobs { node: 16, again: *jobs }', '16'],
])("the CI's newest Node.js, of %s", async (_, source, version) => {
  expect((await nodeOfCi(repoOf({ '.github/workflows/ci.yml': source })))?.version).toBe(version);
});
