// Real package managers, in a sandbox whose worker is behind a mirror.
import { hash } from 'node:crypto';
import { fileIn, integrityOf, npmMirror, packageOf, published } from '../support/npm-mirror';
import { makeRepo } from '../support/repo';
import { Stack } from '../support/stack';
import { TEST_CERTIFICATE } from '../support/web-server';

const json = JSON.stringify;
const ADDON = {
  'binding.gyp': json({ targets: [{ target_name: 'addon', sources: ['addon.c'] }] }),
  'addon.c': `#include <node_api.h>
    #include <uv.h>
    NAPI_MODULE_INIT() { napi_create_string_utf8(env, "compiled", NAPI_AUTO_LENGTH, &exports); return exports; }`,
};

let stack, mirror, greet, pnpm, laterYarn;
beforeAll(async () => {
  greet = packageOf(
    { name: 'greet', version: '1.0.0', bin: 'cli.js' },
    { 'cli.js': '#!/bin/sh\necho hello' },
  );
  pnpm = published('pnpm@9.15.0');
  laterYarn = published('@yarnpkg/cli-dist@4.5.0');
  mirror = await npmMirror([
    greet,
    packageOf({ name: '@acme/extra', version: '1.0.0' }),
    packageOf({ name: 'addon', version: '1.0.0', main: 'build/Release/addon.node' }, ADDON),
    pnpm,
    laterYarn,
    ...['yarn@1.22.19', 'npm@10.8.2'].map(published),
  ]);
  const settings = { npm_config_registry: mirror.registry, NODE_EXTRA_CA_CERTS: TEST_CERTIFICATE };
  stack = await new Stack(undefined, settings).up();
});
afterAll(() => Promise.all([stack.destroy(), mirror[Symbol.asyncDispose]()]));

const manifest = (more) => json({ name: 'shop', license: 'MIT', dependencies: { greet: '1.0.0' }, ...more });
const greetAt = (host) => `https://${host}/greet/-/greet-1.0.0.tgz`;
const yarnLock = (integrity) =>
  `# yarn lockfile v1\n\ngreet@1.0.0:\n  version "1.0.0"\n  resolved "${greetAt('registry.yarnpkg.com')}"\n  integrity ${integrity}\n`;
const npmLock = (host) =>
  json({
    lockfileVersion: 3,
    packages: {
      '': JSON.parse(manifest()),
      'node_modules/greet': {
        version: '1.0.0',
        resolved: greetAt(host),
        integrity: integrityOf(greet),
        bin: { greet: 'cli.js' },
      },
    },
  });
const pnpmLock = () => `lockfileVersion: '9.0'
settings: { autoInstallPeers: true, excludeLinksFromLockfile: false }
importers: { .: { dependencies: { greet: { specifier: 1.0.0, version: 1.0.0 } } } }
packages:
  greet@1.0.0:
    resolution: {integrity: ${integrityOf(greet)}, tarball: ${greetAt('registry.npmjs.org')}}
    hasBin: true
snapshots: { greet@1.0.0: {} }
`;

async function ran(files, script, settings = {}) {
  const project = await stack.admin.project(makeRepo(files).path, settings);
  const run = await stack.admin.start(script, { project });
  const { status, failure, changes } = await run.finished();
  const events = await run.events();
  const printed = events.filter(({ data }) => data.stream === 'stdout').map(({ text }) => text);
  const log = events.map(({ text }) => text).join('\n');
  return { run, status, failure, changes, printed, log, notices: await run.texts('notice') };
}

test('each project gets the package manager that it names, from the mirror, and leaves no lockfile', async () => {
  const files = {
    'npm/package.json': manifest({ packageManager: 'npm@10.8.2' }),
    'pnpm/package.json': manifest({ packageManager: `pnpm@9.15.0+sha512.${hash('sha512', pnpm)}` }),
    'pnpm/.npmrc': 'registry=https://registry.npmjs.org/\n',
    'yarn1/package.json': manifest({ packageManager: 'yarn@1.22.19' }),
    'yarn1/.yarnrc': 'registry "https://registry.yarnpkg.com"\n',
    'yarn4/package.json': `\uFEFF${manifest({ packageManager: `yarn@4.5.0+sha224.${hash('sha224', fileIn(laterYarn, 'bin/yarn.js'))}` })}`,
    'yarn4/.yarnrc.yml': 'npmRegistryServer: "https://registry.yarnpkg.com"\r\n',
  };
  const script = `(cd npm; npm --version; npx greet)
    (cd pnpm; pnpm --version; pnpm exec greet)
    (cd yarn1; yarn --version; yarn --silent greet)
    (cd yarn4; yarn --version; yarn node -p 'require("greet/package.json").name')`;

  const { log, printed, changes, notices } = await ran(files, script);

  expect(log).not.toMatch(/refused|failed/);
  expect(printed).toEqual(['10.8.2', 'hello', '9.15.0', 'hello', '1.22.19', 'hello', '4.5.0', 'greet']);
  expect(changes?.files ?? 0).toBe(0);
  expect(notices.slice(0, 2)).toEqual([
    expect.stringMatching(/^The setup starts: \(cd \.\/npm\/ && npm install .*yarn install --no-immutable\)/),
    expect.stringMatching(/^The setup took [\d.]+ (s|min)/),
  ]);
});

test("lockfiles that name the public registry are served by the mirror, and never get the mirror's address", async () => {
  const files = {
    'a/package.json': manifest(),
    'a/yarn.lock': yarnLock(integrityOf(greet)),
    'b/package.json': manifest(),
    'b/package-lock.json': npmLock('registry.npmjs.org'),
    'c/package.json': manifest(),
    'c/package-lock.json': npmLock('registry.yarnpkg.com'),
    'c/.npmrc': '@acme:registry=https://registry.npmjs.org\n',
    'd/package.json': manifest(),
    'd/pnpm-lock.yaml': pnpmLock(),
    'd/.npmrc': 'lockfile-include-tarball-url=true\n',
  };
  const script = `for folder in a b c d; do $folder/node_modules/.bin/greet; done
    (cd a; yarn add @acme/extra >&2)
    (cd c; npm install @acme/extra >&2)
    (cd d; pnpm add @acme/extra >&2)`;

  const { run, log, printed } = await ran(files, script);

  expect(log).not.toMatch(/refused|failed/);
  expect(printed).toEqual(Array(4).fill('hello'));
  const diff = String(await run.diff());
  expect(diff.match(/^\+.*https:\/\/registry\.(yarnpkg\.com|npmjs\.org)\/@acme\/extra\//gm)).toHaveLength(3);
  expect(diff).not.toContain(mirror.host);
});

test.each([
  ['a lockfile', () => ({ 'package.json': manifest(), 'yarn.lock': yarnLock(integrityOf('other')) })],
  [
    'packageManager',
    () => ({
      'package.json': manifest({ packageManager: `pnpm@9.15.0+sha1.${hash('sha1', '')}` }),
      'pnpm-lock.yaml': pnpmLock(),
    }),
  ],
])('a download that does not match the checksum in %s fails the setup', async (_, files) => {
  const { failure, printed, notices } = await ran(files(), 'echo ran');

  expect(failure).toMatchObject({
    code: 'setup_failed',
    message: expect.stringContaining('did not match its checksum'),
  });
  expect(printed).toEqual([]);
  expect(notices).toContainEqual(expect.stringMatching(/^The setup failed after /));
});

test("a CI script's first lines work, and a dependency is compiled", async () => {
  const setup = `corepack enable
    git config --global user.name CI
    npm install -g greet
    corepack prepare yarn@4.5.0 --activate
    npm install -g pnpm
    python -m zipfile -c /tmp/tool-1-py3-none-any.whl tool.py tool-1.dist-info
    pip install --no-index /tmp/tool-1-py3-none-any.whl
    npm install --no-package-lock`;
  const files = {
    'package.json': manifest({ dependencies: { addon: '1.0.0' } }),
    'tool.py': 'def main(): print("from pip")',
    'tool-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: tool\nVersion: 1\n',
    'tool-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    'tool-1.dist-info/entry_points.txt': '[console_scripts]\ntool = tool:main\n',
    'tool-1.dist-info/RECORD': '',
  };
  const script = `git config --global user.name; greet; yarn --version; pnpm --version; tool; node -p 'require("addon")'`;

  const { log, printed } = await ran(files, script, { setup });

  expect(log).not.toMatch(/refused|failed/);
  expect(printed).toEqual(['CI', 'hello', '4.5.0', '9.15.0', 'from pip', 'compiled']);
});

test("a failure's message names the refused host, the failed install and the version that could not be had", async () => {
  await using elsewhere = await npmMirror([]);
  const files = {
    'web/package.json': manifest({ packageManager: 'pnpm@9.99.0' }),
    'api/package.json': manifest({ dependencies: { unknown: '1' } }),
  };

  const { failure, printed } = await ran(
    files,
    `cd web; pnpm --version; curl --fail --silent ${elsewhere.url}`,
  );

  expect(printed).toEqual(['9.15.0']);
  expect(failure.message).toContain(
    `It was refused connections to ${elsewhere.host}. The dependencies could not be installed in ./api. The registry has no pnpm 9.99.0, so pnpm 9.15.0 is used instead.`,
  );
  expect(failure.nextSteps).toEqual([
    expect.objectContaining({ field: 'allowedHosts', add: elsewhere.host }),
  ]);
});
