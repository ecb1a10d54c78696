import { execFileSync } from 'node:child_process';
import { chooseImageAndSetup } from '../../domain/sandbox/language';
import { Repo } from '../support/repo';

const REGISTRY = 'https://npm.example.com:8443/mirror/';
const detect = (...paths) => chooseImageAndSetup(null, paths, REGISTRY);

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
  ])('%s means %s, at any depth', (marker, image, language, host) => {
    for (const path of [marker, `apps/my shop/${marker}`]) {
      expect(detect('README.md', path)).toMatchObject({
        image,
        reason: `found ${path} (${language})`,
        hosts: expect.arrayContaining([host]),
      });
    }
  });

  test('any marker that needs full wins, and the one nearest the root is named', () => {
    expect(detect('package.json', 'a/b/Cargo.toml', 'tools/go.mod')).toMatchObject({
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

  test('a native addon needs the compiler of full', () => {
    expect(detect('package.json', 'binding.gyp').image).toBe('full');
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
  ])('%s does not count', (path) => {
    expect(detect(path)).toEqual({ image: 'node', reason: 'found no stack marker', setup: null, hosts: [] });
  });

  test.each(['vendors/go.mod', 'vendor-api/go.mod', 'my_vendor/go.mod'])('%s is not vendored', (path) => {
    expect(detect(path).image).toBe('full');
  });

  test("a project's choice outranks the markers, which still open their registries", () => {
    expect(chooseImageAndSetup('acme/tools:3', ['go.mod'], REGISTRY)).toEqual({
      image: 'acme/tools:3',
      reason: 'the project names it',
      setup: null,
      hosts: ['proxy.golang.org', 'sum.golang.org'],
    });
  });
});

describe('the default setup', () => {
  const PROGRAMS = ['npm', 'pnpm', 'yarn', 'uv', 'poetry', 'pip', 'cargo', 'go', 'dotnet'];

  /** Runs the script among programs that only say where and how they were called. */
  function calls(paths, { image = null, programs = PROGRAMS } = {}) {
    const folder = new Repo().write(Object.fromEntries(paths.map((path) => [path, '']))).path;
    const stubs = programs.map((name) => `${name}() { echo ".\${PWD#"$ROOT"}: ${name} $*"; }`);
    const script = [...stubs, chooseImageAndSetup(image, paths, REGISTRY).setup].join('\n');
    const printed = execFileSync('/bin/bash', ['--norc', '-c', script], {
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
  ])('%s: %s', (files, command) => {
    expect(calls(files.split(' '))).toEqual([`.: ${command}`]);
  });

  test.each([
    'package.json',
    'package-lock.json',
    'pom.xml Shop.csproj Cargo.toml go.mod pyproject.toml',
    'examples/a/package.json examples/a/package-lock.json',
    'test/broken/package.json test/broken/yarn.lock',
    'docs/requirements.txt',
    'vendor/a/go.mod vendor/a/go.sum',
  ])('%s: none', (files) => {
    expect(detect(...files.split(' ')).setup).toBeNull();
  });

  test('each project of a repository is set up in its folder, the outer first', () => {
    const paths = ['api/go.mod', 'api/go.sum', 'package.json', 'pnpm-lock.yaml', 'web/package.json'];

    expect(calls(paths)).toEqual(['.: pnpm install --frozen-lockfile', './api: go mod download']);
  });

  test('several Python projects get an environment each', () => {
    expect(detect('a/requirements.txt', 'b/requirements.txt').setup.split('\n').slice(1)).toEqual([
      '(cd ./a/ && python3 -m venv .venv && .venv/bin/pip install -r requirements.txt)',
      '(cd ./b/ && python3 -m venv .venv && .venv/bin/pip install -r requirements.txt)',
    ]);
  });

  test.each(["it's $(echo mine); `echo too`", '-P', 'größe *', '~'])('the folder %s stays a name', (name) => {
    expect(calls([`${name}/go.mod`, `${name}/go.sum`])).toEqual([`./${name}: go mod download`]);
  });

  test("what a project's own image has no program for is skipped, with a word", () => {
    const paths = ['go.mod', 'go.sum', 'web/package.json', 'web/yarn.lock'];

    expect(calls(paths, { image: 'acme/tools', programs: ['yarn'] })).toEqual([
      'Not set up, since the image has no go: ./',
      './web: yarn install --frozen-lockfile',
    ]);
  });

  test('past twenty projects, it says what it left out', () => {
    const paths = Array.from({ length: 22 }, (_, n) => [`m${n}/go.mod`, `m${n}/go.sum`]).flat();

    expect(calls(paths).slice(19)).toEqual([
      './m19: go mod download',
      'Only 20 of 22 projects were set up. Give the project a setup command.',
    ]);
  });
});
