import Ajv from 'ajv';
import { parse } from 'yaml';
import { configJsonSchema, readConfig } from '../../domain/environment/config';
import { withoutConsent } from '../../domain/environment/consent';
import { proposeConfig, withHosts } from '../../domain/environment/proposal';

const WHOLE = `# Every key is optional.
setup: npm ci && npm run codegen
verify: { test: npm test, lint: npm run lint }   # "checks" means the forge's CI
tests: ['e2e/**']        # test files beyond the usual names
browser: true
image: acme/ci:3         # also services, env and hosts
services:
  db:
    image: postgres:17
    env: { POSTGRES_PASSWORD: { secret: DB } }
env:
  MODE: test
hosts:
  - api.example.test
`;

const errorsOf = (source) =>
  readConfig(source).errors.map(({ line, field, message }) => `${line} ${field} ${message}`);

test('a file with every key is read, and fits the JSON Schema, which refuses a typo', () => {
  const fits = new Ajv({ strict: false }).compile(configJsonSchema());

  expect(readConfig(WHOLE).config).toEqual(parse(WHOLE));
  expect(fits(parse(WHOLE))).toBe(true);
  expect(fits({ setpu: 'npm ci' })).toBe(false);
});

test.each([
  ['a BOM', `\uFEFF${WHOLE}`],
  ['CRLF', WHOLE.replaceAll('\n', '\r\n')],
  ['trailing space', WHOLE.replaceAll('\n', '  \n')],
  ['a document marker and no last line end', `---\n${WHOLE.trimEnd()}`],
])('a file with %s reads the same', (_, source) => {
  expect(readConfig(source)).toEqual(readConfig(WHOLE));
});

test.each(['', '\n', '# only a comment\n', '---\n'])('the file %j has no settings', (source) => {
  expect(readConfig(source)).toEqual({ config: {}, errors: [] });
});

test('variables and commands are read as they were written', () => {
  const source =
    'env: { CI: true, VERSION: 1.10 }\nverify: { test: true }\nservices: { db: { image: a, env: { PORT: 05 } } }';

  expect(readConfig(source).config).toEqual({
    env: { CI: 'true', VERSION: '1.10' },
    verify: { test: 'true' },
    services: { db: { image: 'a', env: { PORT: '05' } } },
  });
});

test.each([
  ['browser: true\nsetpu: npm ci', /^2 setpu is not a known key. Did you mean "setup"\?/],
  ['verify: npm test', /^1 verify must be a map from names to commands/],
  ['verify:\n  test:\n  lint: x', /^2 verify.test is empty/],
  ['verify:\n  "a b": x', /^2 verify.a b must start with a letter/],
  ['hosts:\n  - a.test\n  - https://b.test/', /^3 hosts.1 must be a host such as/],
  ['env:\n  RUNTREE_OUTPUT: x', /^2 env.RUNTREE_OUTPUT must not start with RUNTREE_/],
  ['tests:\n  - *.snap', /^2 source .*put it in quotes/],
  ['setup: a\nsetup: b', /^2 source is not valid YAML/],
  ['verify:\n\ttest: x', /^2 source .*Indent with spaces/],
  ['- setup', /^1 source must be a map/],
])('%j is refused at its line', (source, error) => {
  expect(errorsOf(source)).toEqual([expect.stringMatching(error)]);
});

test('a host needs no consent where an allowed rule covers all of it', () => {
  const project = {
    allowedHosts: ['*.a.test', 'b.test:443'],
    allowedSecrets: ['A'],
    allowedImages: ['pg:17'],
  };
  const named = {
    hosts: ['x.a.test', '*.a.test', 'x.a.test:22', '*.test', 'b.test', 'b.test:443', 'a.test'],
    secrets: ['A', 'B', 'B'],
    images: ['pg:17', 'pg:18'],
  };

  expect(withoutConsent(named, project)).toEqual({
    hosts: ['x.a.test:22', '*.test', 'b.test', 'a.test'],
    secrets: ['B'],
    images: ['pg:18'],
  });
});

describe('the file that is proposed', () => {
  const environment = (verify) => ({
    file: null,
    setup: { value: 'npm ci\n\n(cd web && npm ci)' },
    verify: { value: verify },
    offeredImage: { image: 'acme/dev:1' },
    offeredNode: { version: '18' },
  });

  test('names the commands, and leaves the setup and the image as comments that can be switched on', () => {
    const verify = { test: "(cd './a #1' && npm test)", lint: 'npm run lint' };
    const source = proposeConfig(environment(verify));

    expect(readConfig(source).config).toEqual({ verify });
    expect(readConfig(source.replace(/^# (?=setup:|image:|toolchains:| )/gm, '')).config).toEqual({
      verify,
      setup: 'npm ci\n\n(cd web && npm ci)',
      image: 'acme/dev:1',
      toolchains: { node: '18' },
    });
    expect(readConfig(proposeConfig(environment({}))).config).toEqual({});
  });

  test.each([
    ['# mine\n', []],
    ['# mine\r\nsetup: make\r\n', []],
    ['# mine\nhosts:\n  - a.test # mine\nsetup: make', ['a.test']],
    ['hosts: [a.test, new.test] # mine', ['a.test', 'new.test']],
    ['# mine\n{ setup: make }', []],
  ])('gains hosts, and keeps the rest of %j', (source, before) => {
    const edited = withHosts(source, ['new.test', '*.new.test']);

    const hosts = [...new Set([...before, 'new.test', '*.new.test'])];
    expect(readConfig(edited).config).toEqual({ ...readConfig(source).config, hosts });
    expect(edited.match(/# mine/g)).toEqual(source.match(/# mine/g));
    expect(/(?<!\r)\n/.test(edited)).toBe(!source.includes('\r'));
    expect(withHosts(edited, ['NEW.test'])).toBe(edited);
  });
});
