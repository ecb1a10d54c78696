import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { prepare, USUAL_SETUPS } from '../agents/conformance';
import { FETCH_SECONDS, fetchingStack, printedBy } from '../support/fetching-stack';
import { bash, say } from '../support/model';
import { makeRepo, scratch } from '../support/repo';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { webServer } from '../support/web-server';

jest.setTimeout(FETCH_SECONDS * 1000);

let stack, api;
beforeAll(async () => {
  stack = await fetchingStack();
  api = stack.admin;
});
afterAll(() => stack.destroy());

const startIn = async (files, prompt, on = api) =>
  on.start(prompt, { project: await on.project(makeRepo(files).path) });

const fetchesOf = async (run) => (await run.texts('output')).filter((line) => line.startsWith('Fetching'));

test("nothing is fetched where the image's Node.js fits", async () => {
  const run = await startIn({ 'package.json': '{ "engines": { "node": ">=18" } }' }, 'node --version');

  expect(await printedBy(run)).toEqual([expect.stringMatching(/^v24\./)]);
  expect(await fetchesOf(run)).toEqual([]);
});

test('Node.js 12 is fetched once, comes with its npm, and cannot be changed', async () => {
  const script = `node --version; npm --version; touch "$(node -p process.execPath).new" 2>&1 | grep -o Read-only || true`;
  const files = { '.nvmrc': '\uFEFFv12\r\n' };

  const first = await startIn(files, script);
  expect(await printedBy(first)).toEqual([
    expect.stringMatching(/^v12\./),
    expect.stringMatching(/^6\./),
    'Read-only',
  ]);
  const second = await startIn(files, script);

  expect(await printedBy(second)).toEqual(await printedBy(first));
  expect(await second.texts('lifecycle')).toContainEqual(
    expect.stringMatching(/^Using Node.js 12\S+: .nvmrc asks for v12$/),
  );
  expect(await fetchesOf(second)).toEqual([]);
});

test('a later run with a toolchain and a setup gets a warm sandbox', async () => {
  const project = await api.project(makeRepo({ '.nvmrc': '12' }).path, {
    setup: 'node --version > /tmp/setup',
  });

  const warm = await until('a warm start', async () => {
    const run = await api.start('node --version', { project });
    const printed = await printedBy(run);
    return (await run.events()).find(({ data }) => data?.image).data.warm && printed;
  });

  expect(warm.at(-1)).toMatch(/^v12\./);
});

test.each(USUAL_SETUPS)('$agent works, and its commands get Node.js 12', async (setup) => {
  await using agent = await prepare({ ...setup, stack }, [bash('node --version > version.txt'), say('Done')]);

  const run = await agent.start(
    'Note the version',
    await agent.api.project(makeRepo({ '.nvmrc': '12' }).path),
  );

  await printedBy(run);
  expect(String(await run.diff())).toContain('+v12.');
});

test.each(['12', '18'])('a native addon is compiled for Node.js %s', async (version) => {
  const files = {
    '.nvmrc': version,
    'package.json': '{ "name": "shop", "version": "1.0.0" }',
    'binding.gyp': JSON.stringify({ targets: [{ target_name: 'addon', sources: ['addon.cc'] }] }),
    'addon.cc': `#include <node.h>
      #include <uv.h>
      NODE_MODULE_INIT() { exports->Set(context, 0, v8::Integer::New(context->GetIsolate(), NODE_MAJOR_VERSION)).Check(); }`,
  };

  const run = await startIn(files, `npm install >&2; node -p "require('./build/Release/addon')[0]"`);

  expect(await printedBy(run)).toEqual([version]);
});

test('a version that cannot be had is replaced by the nearest, and the run says so', async () => {
  const run = await startIn({ '.node-version': '12.99.0' }, 'node --version');

  const [version] = await printedBy(run);
  expect(version).toMatch(/^v12\./);
  expect(await run.events()).toContainEqual(
    expect.objectContaining({
      text: `.node-version asks for Node.js 12.99.0, which conda-forge does not have. The run uses ${version.slice(1)} instead.`,
      data: { misfit: true },
    }),
  );
});

test('a part is carried to a machine whose channel does not answer', async () => {
  await using mirror = await webServer('http', () => undefined);
  const password = randomUUID();
  const CONDARC = join(scratch(), 'condarc');
  writeFileSync(
    CONDARC,
    `mirrored_channels:\n  conda-forge: ['http://ann:${password}@${mirror.host}/t/${password}/conda-forge']\n`,
  );
  await using remote = await new Stack(undefined, { CONDARC }).up();
  const startThere = () => startIn({ '.nvmrc': '12' }, 'node --version; npm --version', remote.admin);

  const without = await startThere();
  expect((await printedBy(without))[0]).toMatch(/^v24\./);
  expect(await without.texts('notice')).toContainEqual(
    expect.stringMatching(
      /^.nvmrc asks for Node.js 12, which could not be fetched. The run uses 24\S+ instead. The cause: ./,
    ),
  );
  expect(JSON.stringify(await without.events())).not.toContain(password);

  const folder = scratch();
  expect(await stack.cli(['parts', 'fetch', 'node@12'])).toMatchObject({ code: 0 });
  expect(await stack.cli(['parts', 'save', folder])).toMatchObject({ code: 0 });
  const file = join(
    folder,
    readdirSync(folder).find((name) => name.startsWith('toolchain-node-12')),
  );
  const whole = readFileSync(file);
  writeFileSync(file, whole.subarray(0, -4));
  expect(await remote.cli(['parts', 'load', folder])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Copy it again'),
  });
  writeFileSync(file, whole);
  expect(await remote.cli(['parts', 'load', folder])).toMatchObject({ code: 0 });

  expect(await printedBy(await startThere())).toEqual([
    expect.stringMatching(/^v12\./),
    expect.stringMatching(/^6\./),
  ]);
  expect((await remote.cli(['parts'])).stdout).toMatch(/^toolchain\/node\/12\S+ +removed$/m);
  expect(await remote.cli(['parts', 'remove', 'toolchain/node'])).toMatchObject({ code: 0 });
  expect((await remote.cli(['parts'])).stdout).not.toContain('toolchain/node');
});

test.each([
  ['fetch', 'ruby@3', 'ruby@3 names no part'],
  ['fetch', 'node', 'node names no part'],
  ['load', '/absent', '/absent holds no part'],
  ['remove', 'toolchain/no', 'has no part toolchain/no'],
])('`parts %s %s` is refused', async (command, argument, message) => {
  expect(await stack.cli(['parts', command, argument])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test.each([
  {
    language: 'Python',
    files: { '.python-version': '3.9\n', 'pyproject.toml': '' },
    script: `python -m venv /tmp/venv; /tmp/venv/bin/python -c 'import ssl, sqlite3, sys; print(*sys.version_info[:2])'; pip --version | grep -o 'python 3.9'`,
    printed: ['3 9', 'python 3.9'],
  },
  {
    language: 'Rust',
    files: {
      'rust-toolchain.toml': '[toolchain]\nchannel = "1.80.1"\n',
      'Cargo.toml': '[package]\nname = "shop"\nversion = "0.1.0"\n',
      'src/main.rs': 'fn main() { println!("built"); }',
    },
    script: `cargo run --quiet; rustc --version | cut -d' ' -f2`,
    printed: ['built', '1.80.1'],
  },
  {
    language: 'Go',
    files: {
      '.tool-versions': 'golang 1.22.12\n',
      'go.mod': 'module shop\n\ngo 1.21\n',
      'main.go': 'package main\nimport ("fmt"; "runtime")\nfunc main() { fmt.Println(runtime.Version()) }',
    },
    script: 'go run .',
    printed: ['go1.22.12'],
  },
  {
    language: '.NET',
    files: {
      'global.json': '{ "sdk": { "version": "8.0.100", "rollForward": "latestFeature" } }',
      'Shop.csproj':
        '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net8.0</TargetFramework></PropertyGroup></Project>',
      'Program.cs': 'System.Console.WriteLine(System.Environment.Version.Major);',
    },
    script: 'dotnet run',
    printed: ['8'],
  },
  {
    language: 'Java',
    files: {
      '.java-version': '11\n',
      'pom.xml': '<project/>',
      'Shop.java':
        'class Shop { public static void main(String[] none) { System.out.println(java.net.ProxySelector.getDefault().select(java.net.URI.create("https://example.com"))); } }',
    },
    script: `java Shop.java | grep -o :7419; mvn --version | grep -o 'Java version: 11'; gradle --version | grep -o '^Gradle 9'`,
    printed: [':7419', 'Java version: 11', 'Gradle 9'],
  },
])("$language builds at the repository's version", async ({ files, script, printed }) => {
  expect(await printedBy(await startIn(files, script))).toEqual(printed);
});
