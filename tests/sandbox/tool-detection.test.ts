import { detectBrowser } from '../../domain/sandbox/browser';
import { fits, rankVersions } from '../../domain/sandbox/tool-versions';
import { detectToolchains } from '../../domain/sandbox/toolchains';

const repo = (files) => ({ paths: Object.keys(files), read: async (path) => files[path] });
const json = JSON.stringify;
const sdk = (rollForward?) => json({ sdk: { version: '8.0.204', rollForward } }, null, 2);

describe('the version that a file asks for', () => {
  const CASES = [
    ['.nvmrc', 'v18.17.1\n', 'node', '18.17.1', '18.17.2'],
    ['.nvmrc', '# Keep in step with CI\n\n20 # for now\n', 'node', '20.9.0', '22.0.0'],
    ['.nvmrc', 'lts/Hydrogen\n', 'node', '18.20.5', '20.0.0'],
    ['.nvmrc', 'lts/*\n', 'node', '24.16.0'],
    ['.node-version', '22.12\n', 'node', '22.12.3', '22.13.0'],
    ['package.json', json({ engines: { node: '^18.18 || >= 22' } }), 'node', '24.0.0', '20.0.0'],
    ['package.json', json({ volta: { node: '20.9.0' }, engines: { node: '*' } }), 'node', '20.9.0', '24.0.0'],
    [
      'package.json',
      json({ devEngines: { runtime: { name: 'node', version: '^22' } } }),
      'node',
      '22.1.0',
      '24.0.0',
    ],
    ['.tool-versions', 'ruby 3.3.0\nnodejs   16.20.2 14.0.0 # both\n', 'node', '16.20.2', '14.0.0'],
    ['.tool-versions', 'golang 1.22.3\n', 'go', '1.22.3', '1.23.0'],
    ['.tool-versions', 'java temurin-17.0.9+9\n', 'java', '17.0.9', '21.0.0'],
    ['mise.toml', '[tools]\npython = ["3.11", "3.12"]\n', 'python', '3.11.9', '3.12.0'],
    ['.mise.toml', '[tools]\nnode = { version = "20" }\nconstructor = "1"\n', 'node', '20.1.0', '22.0.0'],
    ['.python-version', '3.10\n3.9\n', 'python', '3.10.14', '3.1.0'],
    [
      'pyproject.toml',
      '[project]\nrequires-python = ">=3.9, !=3.9.7, <3.13"\n',
      'python',
      '3.12.4',
      '3.13.0',
    ],
    ['pyproject.toml', '[project]\nrequires-python = "~=3.10"\n', 'python', '3.14.0', '3.9.0'],
    ['pyproject.toml', '[project]\nrequires-python = "==3.12.*"\n', 'python', '3.12.4', '3.13.0'],
    ['pyproject.toml', '[tool.poetry.dependencies]\npython = "~3.11"\n', 'python', '3.11.4', '3.12.0'],
    ['rust-toolchain.toml', '[toolchain]\nchannel = "1.75"\n', 'rust', '1.75.0', '1.76.0'],
    ['rust-toolchain', 'stable\n', 'rust', '1.96.0'],
    ['go.mod', 'module shop\n\ngo 1.21\n', 'go', '1.26.0', '1.20.14'],
    ['go.mod', 'module shop\n\ngo 1.21\n\ntoolchain go1.23.4\n', 'go', '1.23.4', '1.22.0'],
    ['global.json', `// See https://example.com\n${sdk()}`, 'dotnet', '8.0.206', '8.0.302'],
    ['global.json', sdk('latestFeature'), 'dotnet', '8.0.408', '9.0.100'],
    ['global.json', sdk('major'), 'dotnet', '10.0.100', '8.0.100'],
    ['global.json', sdk('disable'), 'dotnet', '8.0.204', '8.0.205'],
    ['.java-version', '1.8\n', 'java', '8.0.472', '11.0.1'],
    ['.java-version', '1.8.0_312\n', 'java', '8.0.312', '8.0.472'],
    ['.java-version', '17.0\n', 'java', '17.0.18', '21.0.1'],
    ['.java-version', 'openjdk64-11.0.15\n', 'java', '11.0.15', '17.0.3'],
  ].map(([from, text, tool, good, bad]) => ({ from, text, tool, good, bad }));

  test.each(CASES)('$from that takes $good, also as saved on Windows', async (each) => {
    const { from, text, tool, good, bad } = each;

    const wanted = await detectToolchains(repo({ [from]: text }));

    expect(wanted).toMatchObject([{ tool, from }]);
    expect([good, bad].filter((version) => fits(version, wanted[0].range))).toEqual([good]);
    expect(await detectToolchains(repo({ [from]: text.replaceAll('\n', ' \r\n') }))).toEqual(wanted);
  });

  test.each([
    ['rust-toolchain', 'nightly-2024-01-01'],
    ['.python-version', 'pypy3.10'],
    ['.nvmrc', '$(reboot)'],
  ])('%s with %s names no release', async (name, version) => {
    expect(await detectToolchains(repo({ [name]: version }))).toMatchObject([{ version, range: null }]);
  });

  test('is none if the file is empty or damaged', async () => {
    const files = { '.nvmrc': '\n', 'package.json': '{', 'mise.toml': '[tools', 'global.json': '[]' };

    expect(await detectToolchains(repo(files))).toEqual([]);
  });
});

test("a pin outranks a manifest, and the root its folders, of which examples and packages don't count", async () => {
  const sources = async (files) => (await detectToolchains(repo(files))).map(({ from }) => from);
  const manifest = json({ engines: { node: '>=18' } });

  expect(await sources({ 'package.json': manifest, '.nvmrc': '20' })).toEqual(['.nvmrc']);
  expect(await sources({ 'api/go.mod': 'go 1.21', 'web/.nvmrc': '20' })).toEqual([
    'api/go.mod',
    'web/.nvmrc',
  ]);
  expect(await sources({ 'package.json': manifest, '.nvmrc': 'lts/-1' })).toEqual(['package.json']);
  expect(await sources({ 'api/go.mod': 'go 1.21', 'go.mod': 'go 1.22' })).toEqual(['go.mod']);
  expect(await sources({ 'package.json': '{}', 'cli/.nvmrc': '8', 'docs/.python-version': '2.7' })).toEqual(
    [],
  );
});

test.each([
  ['the newest that fits', '18', '18.20.5'],
  ['a long-lived line before a newer, odd one', '>=12 <18', '16.20.2'],
  ["the image's own if it fits", '>=18', '24.16.0'],
  ['the next of the line for a release that is missing', '18.17.0', '18.17.1'],
  ['the last of the line if none is newer', '18.21.0', '18.20.5'],
  ["the image's own if it is of that line", '24.1.0', '24.16.0'],
  ['the next line for one that is missing', '19', '20.9.0'],
  ['the newest for one that is yet to come', '99', '26.1.0'],
])('the first choice is %s', (_, range, version) => {
  const offered = [
    '16.20.2',
    '17.9.0',
    '18.16.1',
    '18.17.1',
    '18.20.5',
    '20.9.0',
    '24.3.0',
    '26.1.0',
    '27.0.0rc1',
  ];

  expect(rankVersions('node', range, offered, '24.16.0')[0]).toBe(version);
});

test.each([
  [{ 'package.json': json({ devDependencies: { puppeteer: '24' } }) }, 'package.json names puppeteer'],
  [
    { 'apps/web/package.json': json({ dependencies: { playwright: '1' } }) },
    'apps/web/package.json names playwright',
  ],
  [{ 'e2e/playwright.config.ts': '' }, 'found e2e/playwright.config.ts'],
  [
    { 'requirements-dev.txt': 'flask\r\npytest-playwright==0.5\r\n' },
    'requirements-dev.txt names pytest-playwright',
  ],
  [
    { 'pyproject.toml': '[project]\ndependencies = ["flask", "selenium>=4"]' },
    'pyproject.toml names selenium',
  ],
  [
    {
      'package.json': json({ keywords: ['puppeteer'], devDependencies: { 'eslint-plugin-playwright': '2' } }),
    },
    undefined,
  ],
  [{ 'examples/e2e/playwright.config.ts': '', 'package.json': '{' }, undefined],
])('a browser for %j: %s', async (files, reason) => {
  expect(await detectBrowser(repo(files))).toBe(reason);
});
