import { execFileSync } from 'node:child_process';
import { detectImageAndSetup, registriesUsedBy } from '../../domain/sandbox/language';
import { fits } from '../../domain/sandbox/package-manager';
import { Repo } from '../support/repo';

const REGISTRY = 'https://npm.example.com:8443/mirror/';

/** Each file is a path, or a path and its content. */
const contentsOf = (files) => new Map(files.map((file) => (Array.isArray(file) ? file : [file, ''])));
function detectWith(image, files) {
  const contents = contentsOf(files);
  const repo = { paths: [...contents.keys()], read: async (path) => contents.get(path) };
  return detectImageAndSetup(image, repo, REGISTRY);
}
const detect = (...files) => detectWith(null, files);
const manifest = (folder, more = {}) => [
  `${folder}package.json`,
  JSON.stringify({ devDependencies: { ava: '6' }, ...more }),
];

describe('the image', () => {
  test.each([
    ['package.json', 'node', 'Node.js', 'npm.example.com:8443'],
    ['requirements.txt', 'full', 'Python', 'pypi.org'],
    ['requirements-dev.txt', 'full', 'Python', 'files.pythonhosted.org'],
    ['requirements/base.txt', 'full', 'Python', 'pypi.org'],
    ['pyproject.toml', 'full', 'Python', 'pypi.org'],
    ['setup.py', 'full', 'Python', 'pypi.org'],
    ['Pipfile', 'full', 'Python', 'pypi.org'],
    ['Cargo.toml', 'full', 'Rust', 'index.crates.io'],
    ['Shop.csproj', 'full', '.NET', 'api.nuget.org'],
    ['Shop.sln', 'full', '.NET', 'api.nuget.org'],
    ['go.mod', 'full', 'Go', 'proxy.golang.org'],
    ['pom.xml', 'full', 'Java', 'repo.maven.apache.org'],
    ['build.gradle', 'full', 'Java', 'plugins.gradle.org'],
    ['build.gradle.kts', 'full', 'Java', 'repo.maven.apache.org'],
  ])('%s means %s, at any depth', async (marker, image, language, host) => {
    for (const path of [marker, `apps/my shop/${marker}`]) {
      expect(await detect('README.md', path)).toMatchObject({
        image,
        reason: `found ${path} (${language})`,
        hosts: expect.arrayContaining([host]),
      });
    }
  });

  test('any marker that needs full wins, and the one nearest the root is named', async () => {
    expect(await detect('package.json', 'a/b/Cargo.toml', 'tools/go.mod')).toMatchObject({
      image: 'full',
      reason: 'found tools/go.mod (Go)',
      hosts: [
        'npm.example.com:8443',
        'proxy.golang.org',
        'sum.golang.org',
        'index.crates.io',
        'static.crates.io',
      ],
    });
  });

  test('a native addon is built with the compiler of node', async () => {
    expect((await detect('package.json', 'binding.gyp')).image).toBe('node');
  });

  test.each([
    'node_modules/gyp/pyproject.toml',
    'web/node_modules/addon/binding.gyp',
    'vendor/lib/go.mod',
    'Third_Party/zlib/Cargo.toml',
    '.venv/lib/site-packages/tool/setup.py',
    'Cargo.toml.orig',
    'go.mod/notes.txt',
    'my-package.json',
  ])('%s does not count', async (path) => {
    expect(await detect(path)).toEqual({
      image: 'node',
      reason: 'found no stack marker',
      setup: null,
      setupFrom: [],
      hosts: [],
    });
  });

  test.each(['vendors/go.mod', 'vendor-api/go.mod', 'my_vendor/go.mod'])(
    '%s is not vendored',
    async (path) => {
      expect((await detect(path)).image).toBe('full');
    },
  );

  test("a project's choice outranks the markers, which still open their registries", async () => {
    expect(await detectWith('acme/tools:3', ['go.mod'])).toEqual({
      image: 'acme/tools:3',
      reason: 'the project names it',
      setup: null,
      setupFrom: [],
      hosts: ['proxy.golang.org', 'sum.golang.org'],
    });
  });
});

describe('the default setup', () => {
  const PROGRAMS = ['npm', 'pnpm', 'yarn', 'uv', 'poetry', 'pip', 'cargo', 'go', 'dotnet'];

  /** Runs the script among programs that only say where and how they were called. */
  async function calls(files, { image = null, programs = PROGRAMS, failsIn = '' } = {}) {
    const folder = new Repo().write(Object.fromEntries(contentsOf(files))).path;
    const stubs = programs.map(
      (name) => `${name}() { echo ".\${PWD#"$ROOT"}: ${name} $*"; [ "$PWD" != "$ROOT/${failsIn}" ]; }`,
    );
    const script = [...stubs, (await detectWith(image, files)).setup].join('\n');
    const printed = execFileSync('/bin/bash', ['--norc', '-ec', script], {
      cwd: folder,
      env: { ROOT: folder, PATH: '/nowhere' },
    });
    return String(printed).split('\n').filter(Boolean);
  }

  test.each([
    ['package.json package-lock.json', 'npm ci --no-audit --no-fund'],
    ['package.json npm-shrinkwrap.json', 'npm ci --no-audit --no-fund'],
    ['package.json package-lock.json pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
    ['package.json yarn.lock', 'yarn install --frozen-lockfile'],
    ['package.json yarn.lock .yarnrc.yml', 'yarn install --immutable'],
    ['pyproject.toml uv.lock requirements.txt', 'uv sync --frozen'],
    ['pyproject.toml poetry.lock', 'poetry install --no-interaction'],
    [
      'requirements.txt requirements-dev.txt requirements-gpu.txt',
      'pip install --user -r requirements.txt -r requirements-dev.txt',
    ],
    ['Cargo.toml Cargo.lock', 'cargo fetch --locked'],
    ['go.mod go.sum', 'go mod download'],
    ['Shop.csproj packages.lock.json', 'dotnet restore --locked-mode ./Shop.csproj'],
  ])('%s: %s', async (files, command) => {
    expect(await calls(files.split(' '))).toEqual([`.: ${command}`]);
  });

  test.each([
    'package.json',
    'package-lock.json',
    'pom.xml Shop.csproj Cargo.toml go.mod pyproject.toml',
    'examples/a/package.json examples/a/package-lock.json',
    'test/broken/package.json test/broken/yarn.lock',
    'docs/requirements.txt',
    'vendor/a/go.mod vendor/a/go.sum',
  ])('%s: none', async (files) => {
    expect((await detect(...files.split(' '))).setup).toBeNull();
  });

  test('each project of a repository is set up in its folder, the outer first', async () => {
    const paths = ['api/go.mod', 'api/go.sum', 'package.json', 'pnpm-lock.yaml', 'web/package.json'];

    expect(await calls(paths)).toEqual(['.: pnpm install --frozen-lockfile', './api: go mod download']);
  });

  const UNLOCKED = 'npm install --no-package-lock --no-audit --no-fund';

  test.each([
    [{}, [], UNLOCKED],
    [{}, ['bun.lockb'], UNLOCKED],
    [{}, ['pnpm-workspace.yaml'], 'pnpm install --no-frozen-lockfile'],
    [{ packageManager: 'pnpm@9.1.0' }, [], 'pnpm install --no-frozen-lockfile'],
    [{ packageManager: 'yarn@1.22.22' }, ['package-lock.json'], 'npm ci --no-audit --no-fund'],
    [{ packageManager: 'yarn@1.22.1' }, [], 'yarn install --no-lockfile'],
    [{ packageManager: 'yarn@4.0.0-rc.2+sha224.0a' }, [], 'yarn install --no-immutable'],
    [{ packageManager: 'yarn@4.5.0' }, ['yarn.lock', 'pnpm-lock.yaml'], 'yarn install --immutable'],
    [{ packageManager: 'npm@10.0.0' }, ['yarn.lock', 'package-lock.json'], 'npm ci --no-audit --no-fund'],
    [{ packageManager: 'pnpm@https://example.com/pnpm.tgz' }, [], UNLOCKED],
    [{ devEngines: { packageManager: { name: 'pnpm' } } }, [], 'pnpm install --no-frozen-lockfile'],
  ])('a manifest with %j and the files %j: %s', async (more, files, command) => {
    expect(await calls([manifest('', more), ...files])).toEqual([`.: ${command}`]);
  });

  test.each([
    ['a list', [manifest('', { workspaces: ['./packages/*/', 'apps/**', '!apps/old'] })]],
    ['a map', [manifest('', { workspaces: { packages: ['{packages,apps}/*', '!apps/old'] } })]],
    [
      "pnpm's file",
      [
        [
          'pnpm-workspace.yaml',
          "# Ours\r\npackages:\r\n  - packages/* \r\n  - 'apps/**'\r\n  - '!**/old'\r\n",
        ],
      ],
    ],
  ])('workspaces in %s are installed once, at their root', async (_, root) => {
    const members = [manifest('packages/a/'), manifest('apps/b/'), 'apps/b/package-lock.json'];

    const called = await calls([...root, ...members, manifest('apps/old/')]);

    expect(called.map((line) => line.split(':')[0])).toEqual(['.', './apps/old']);
  });

  test('a glob that would take hours to match lists no workspace', async () => {
    const folder = `${'a'.repeat(100)}/`;
    const root = manifest('', { workspaces: [`${'*a'.repeat(30)}b`, '+(a|aa)+(a|aa)b'] });

    expect((await detect(root, manifest(folder))).setupFrom).toEqual([
      'package.json',
      `${folder}package.json`,
    ]);
  });

  test('an install may fail only without a lockfile, and an inner benchmark or site is left out', async () => {
    const inner = ['web/', 'api/', 'benchmark/', 'website/'].map((folder) => manifest(folder));

    expect(await calls([manifest(''), ...inner], { failsIn: 'web' })).toEqual([
      `.: ${UNLOCKED}`,
      `./web: ${UNLOCKED}`,
      'The dependencies could not be installed in ./web.',
      `./api: ${UNLOCKED}`,
    ]);
    await expect(calls([manifest('web/'), 'web/yarn.lock'], { failsIn: 'web' })).rejects.toThrow(
      'Command failed',
    );
  });

  const PYPROJECT = `[project]\nname = "shop"\ndependencies = ["attrs"]\n`;

  test.each([
    ['pyproject.toml', PYPROJECT, '-e .'],
    [
      'pyproject.toml',
      `${PYPROJECT}optional-dependencies = { test = ["pytest"], docs = ["sphinx"] }
      [dependency-groups]\ndev = ["ruff>=0.5", "--pre", { include-group = "lint" }]`,
      '-e .[test] ruff>=0.5',
    ],
    ['setup.py', "setup(extras_require={'testing': ['pytest']})", '-e .[testing]'],
  ])(
    'a Python package without a lockfile is installed from its %s, with what its tests need',
    async (name, text, more) => {
      expect(
        await calls([
          [name, text],
          ['inner/pyproject.toml', PYPROJECT],
        ]),
      ).toEqual([`.: pip install --user ${more}`]);
    },
  );

  test('several Python projects get an environment each', async () => {
    expect((await detect('a/requirements.txt', 'b/requirements.txt')).setup.split('\n')).toEqual([
      '(cd ./a/ && python3 -m venv .venv && .venv/bin/pip install -r requirements.txt)',
      '(cd ./b/ && python3 -m venv .venv && .venv/bin/pip install -r requirements.txt)',
    ]);
  });

  test.each(["it's $(echo mine); `echo too`", '-P', 'größe *', '~'])(
    'the folder %s stays a name',
    async (name) => {
      expect(await calls([`${name}/go.mod`, `${name}/go.sum`])).toEqual([`./${name}: go mod download`]);
    },
  );

  test("what a project's own image has no program for is skipped, with a word", async () => {
    const paths = ['go.mod', 'go.sum', 'web/package.json', 'web/yarn.lock'];

    expect(await calls(paths, { image: 'acme/tools', programs: ['yarn'] })).toEqual([
      'Not set up, since the image has no go: ./',
      './web: yarn install --frozen-lockfile',
    ]);
  });

  test('past twenty projects, it says what it left out', async () => {
    const paths = Array.from({ length: 22 }, (_, n) => [`m${n}/go.mod`, `m${n}/go.sum`]).flat();

    expect((await calls(paths)).slice(19)).toEqual([
      './m19: go mod download',
      'Only 20 of 22 projects were set up. Give the project a setup command.',
    ]);
  });
});

test.each([
  ['pip install tox\nnpm install -g pnpm', ['npm.example.com:8443', 'pypi.org', 'files.pythonhosted.org']],
  ['make all', []],
])('the setup %j needs the registries %j', (script, hosts) => {
  expect(registriesUsedBy(script, REGISTRY)).toEqual(hosts);
});

test.each([
  ['10.8.2', '10.8.2', true],
  ['10.8.20', '10.8.2', false],
  ['10.8.2', '10', true],
  ['11.0.0', '>=9', true],
  ['10.8.2', '>=10.10', false],
  ['10.12.0', '^10.9.0', true],
  ['11.0.0', '^10.9.0', false],
  ['10.8.2', 'latest', false],
])('whether the package manager %s will do for %s: %s', (version, range, expected) => {
  expect(fits(version, range)).toBe(expected);
});
