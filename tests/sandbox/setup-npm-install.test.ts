import { setupScript } from '../../domain/sandbox/detected-setup';
import { listFiles } from '../../images/runner/footprint';
import { npmInputsDigest, runsOnlyNpm } from '../../images/runner/npm-install';
import { Repo } from '../support/repo';

const json = JSON.stringify;
const lock = (packages) => ({ 'package-lock.json': json({ packages: { '': {}, ...packages } }) });
const dependency = (more) => lock({ 'node_modules/a': { resolved: 'https://example.com/a.tgz', ...more } });
const workspace = (manifest) => ({
  ...lock({ lib: {}, 'node_modules/lib': { resolved: 'lib', link: true } }),
  'lib/package.json': json(manifest),
});
const PLAIN = { 'package.json': json({ scripts: { test: 'jest' } }), ...dependency() };
const NESTED = { 'web/package.json': '{}', 'web/package-lock.json': PLAIN['package-lock.json'] };
const POSTINSTALL = { 'package.json': json({ scripts: { postinstall: 'make' } }) };

const installed = (more) => ({ 'node_modules/.package-lock.json': dependency(more)['package-lock.json'] });
const UNLOCKED = setupScript([
  { folder: '', commands: [['npm', 'install', '--no-package-lock']], isOptional: true },
]);
const pnpm = (files) => ({
  script: 'pnpm install --frozen-lockfile',
  files: { 'pnpm-lock.yaml': 'settings:\n  excludeLinksFromLockfile: false', ...files },
});
const yarn = (files) => ({
  script: 'yarn install --frozen-lockfile',
  files: { 'yarn.lock': 'a@1:\n  resolved "https://example.com/a.tgz"', ...files },
});

const guessed = (options) =>
  setupScript(
    ['', 'web/'].map((folder) => ({ folder, commands: [['npm', 'ci', '--no-audit']] })),
    options,
  );
const judge = ({ files = {}, script = 'npm ci', env = {} }) =>
  runsOnlyNpm(new Repo().write({ ...PLAIN, ...files }).path, script, env);

test.each([
  ['the default setup', { files: NESTED, script: guessed() }],
  [
    "the default setup of a project's own image",
    { files: NESTED, script: guessed({ mayLackPrograms: true }) },
  ],
  ['scripts that are turned off', { files: POSTINSTALL, script: '# Quick\nnpm ci --ignore-scripts' }],
  ['a script for macOS', { files: dependency({ hasInstallScript: true, os: ['darwin'] }) }],
  ['a toolchain on the PATH', { env: { PATH: '/runtree/toolchains/node/bin:/usr/bin' } }],
  ['no lockfile', { files: installed(), script: UNLOCKED }],
  ['pnpm in its place', pnpm({ 'node_modules/a/package.json': json({ scripts: { prepare: 'tsc' } }) })],
  ['Yarn in its place', yarn()],
  ['a workspace', { files: workspace({}) }],
  ['a private registry', { files: { '.npmrc': '//example.com/:_authToken=${TOKEN}' }, env: { TOKEN: 'x' } }],
])('only npm runs with %s', (_, setup) => {
  expect(judge(setup)).toBe(true);
});

test.each([
  ['another command', { script: 'npm ci && npm run build' }],
  ['another line', { script: 'npm ci\nmake' }],
  [
    "no lockfile, and a dependency's script",
    { files: installed({ hasInstallScript: true }), script: UNLOCKED },
  ],
  [
    'no lockfile, and a dependency from a file',
    { files: installed({ resolved: 'file:a.tgz' }), script: UNLOCKED },
  ],
  [
    "pnpm and a dependency's script",
    pnpm({ 'node_modules/.pnpm/a@1/node_modules/@b/a/package.json': POSTINSTALL['package.json'] }),
  ],
  ['pnpm and a hook', pnpm({ '.pnpmfile.cjs': '' })],
  ['pnpm and a copied folder', pnpm({ 'pnpm-lock.yaml': 'specifier: file:lib' })],
  ["Yarn and the project's script", yarn(POSTINSTALL)],
  ['Yarn and a copied folder', yarn({ 'yarn.lock': '"lib@./lib":\n  version "1.0.0"' })],
  ['Yarn and workspaces', yarn({ 'package.json': json({ workspaces: ['lib'] }) })],
  ['a later Yarn', yarn({ 'yarn.lock': '__metadata:' })],
  ['an unknown flag', { script: 'npm ci --install-links' }],
  ["the project's script", { files: POSTINSTALL }],
  [
    'scripts turned on again',
    { files: POSTINSTALL, script: 'npm ci --ignore-scripts --ignore-scripts=false' },
  ],
  ["a dependency's script", { files: dependency({ hasInstallScript: true }) }],
  ["a dependency's native code", { files: { 'node_modules/a/binding.gyp': '' } }],
  ['a dependency from git', { files: dependency({ resolved: 'git+ssh://example.com/a.git' }) }],
  ['a dependency from a file', { files: dependency({ resolved: 'file:a.tgz' }) }],
  ["a workspace's script", { files: workspace({ scripts: { prepare: 'tsc' } }) }],
  ["a workspace's command", { files: workspace({ bin: 'cli.js' }) }],
  [
    'workspaces above the folder',
    { files: { ...NESTED, 'package.json': json({ workspaces: ['web'] }) }, script: '(cd web && npm ci)' },
  ],
  ['a lockfile of npm 6', { files: { 'package-lock.json': json({ dependencies: {} }) } }],
  ['a setting that names a file', { files: { '.npmrc': 'userconfig=other' } }],
  ['the checkout on the PATH', { env: { PATH: '/usr/bin:/opt/../work/repo/bin' } }],
  ['a variable that loads code', { env: { NODE_OPTIONS: '--require ./hook.js' } }],
])('more than npm may run or be read with %s', (_, setup) => {
  expect(judge(setup)).toBe(false);
});

test("an install's inputs change with npm's files, at any depth, and not with the source", () => {
  const repo = new Repo().write(PLAIN);
  const digestWith = (files) => npmInputsDigest(listFiles([repo.write(files).path]));
  const first = digestWith({});

  expect(digestWith({ 'src/a.js': 'new' })).toBe(first);
  const others = ['lib/package.json', '.npmrc', 'node_modules/a/index.js'].map((path) =>
    digestWith({ [path]: '' }),
  );
  expect(new Set([first, ...others]).size).toBe(4);
});
