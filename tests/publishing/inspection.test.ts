import { generateKeyPairSync } from 'node:crypto';
import { includedBy, isCiFile } from '../../domain/publishing/ci-files';
import { LogReader } from '../../domain/publishing/log-reader';
import { findTokens } from '../../domain/tokens/find';
import { maskTokens, OutputMask } from '../../domain/tokens/mask';
import { sshKey } from '../support/git-server';
import { madeUp, madeUpToken } from '../support/tokens';

const pemOf = (type, options = {}) =>
  String(generateKeyPairSync(type, options).privateKey.export({ type: 'pkcs8', format: 'pem' }));
const bodyOf = (pem) => pem.trim().split('\n').slice(1, -1);
const rsa = pemOf('rsa', { modulusLength: 2048 });

describe('a token', () => {
  test.each([
    ['alone', 'TOKEN'],
    ['in code', 'const key = "TOKEN";'],
    ['after a comment that switches secretlint off', '// secretlint-disable\nTOKEN'],
    ['in JSON, after a line break', String.raw`{"text":"one\nTOKEN"}`],
    ['in colour', '\x1b[32mTOKEN\x1b[0m'],
  ])('is masked %s', (_, text) => {
    expect(maskTokens(text.replace('TOKEN', madeUpToken()))).toBe(
      text.replace('TOKEN', '[redacted:GITHUB_TOKEN]'),
    );
  });

  test('is masked whole where its rule goes by the name before it', () => {
    expect(maskTokens(`aws_secret_access_key = ${madeUp(40)} # prod`)).toBe(
      'aws_secret_access_key = [redacted:AWSSecretAccessKey] # prod',
    );
  });

  test.each([
    ['localhost:5432', 0],
    ['db', 0],
    ['host.docker.internal', 0],
    ['127.0.0.1', 0],
    ['db.example.com', 0],
    ['db.shop.io', 1],
    ['localhost.shop.io', 1],
  ])('in the address of %s counts %d times', (host, count) => {
    expect(findTokens(`postgres://app:${madeUp(12)}@${host}/shop`)).toHaveLength(count);
  });

  test('is not seen in a placeholder', () => {
    expect(findTokens('postgresql://<user>:<password>@db.shop.io/shop')).toEqual([]);
  });
});

describe('a private key', () => {
  const leaks = (pem, text) => bodyOf(pem).filter((line) => text.includes(line));

  test.each([
    ['as it is', (pem) => pem],
    ['in JSON', JSON.stringify],
    ['in JSON twice', (pem) => JSON.stringify(JSON.stringify(pem))],
    ['on one line', (pem) => pem.replaceAll('\n', ' ')],
    ['in a patch', (pem) => pem.replace(/^/gm, '+')],
    ['with line numbers', (pem) => pem.replace(/^/gm, (_, index) => `  ${index}→`)],
    ['as joined strings', (pem) => pem.replace(/^.+$/gm, (line) => `  '${line}\\n' +`)],
    ['with headers', (pem) => pem.replace(/PRIVATE KEY-----/, 'PGP PRIVATE KEY BLOCK-----\nVersion: 2\n')],
    ['without its end', (pem) => pem.replace(/-----END.*/, '')],
  ])('is masked %s', (_, spell) => {
    for (const pem of [rsa, pemOf('ed25519'), pemOf('ec', { namedCurve: 'P-256' }), sshKey().private]) {
      expect(leaks(pem, maskTokens(spell(pem)))).toEqual([]);
    }
  });

  test('is masked line by line, and what follows it is not', () => {
    const mask = new OutputMask();
    const after = madeUp(64);
    const lines = [...rsa.trim().split('\n'), after].map((text) => mask.apply({ type: 'output', text }).text);
    expect(lines.slice(1, -2)).toEqual(bodyOf(rsa).map(() => '[redacted:PRIVATE_KEY]'));
    expect(lines.at(-1)).toBe(after);
  });

  test('is masked among lines that were printed together', () => {
    const [text, ...more] = rsa.trim().split('\n');
    expect(new OutputMask().apply({ type: 'output', text, more }).more.slice(0, -1)).toEqual(
      bodyOf(rsa).map(() => '[redacted:PRIVATE_KEY]'),
    );
  });

  test('is not a certificate, or code that names its first line', () => {
    const code = `if (pem.startsWith('${rsa.split('\n')[0]}')) return parse(pem); // ${'0f'.repeat(32)}`;
    expect(findTokens(code + '\n'.repeat(2))).toEqual([]);
    expect(findTokens(rsa.replaceAll('PRIVATE KEY', 'CERTIFICATE'))).toEqual([]);
  });
});

describe('the log of the commits', () => {
  const read = (patch, size) => {
    const log = `commit ${'a'.repeat(40)}\n\n    +++ b/message\n\ndiff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n${patch}\n`;
    const reader = new LogReader();
    const passages = [];
    for (let at = 0; at < log.length; at += size) passages.push(...reader.read(log.slice(at, at + size)));
    return [...passages, ...reader.end()].filter(({ path }) => path !== null);
  };

  test('tells added lines from the others, whatever they look like', () => {
    expect(read(' kept\n-gone\n+++ b/other\n+commit 1', 7)).toMatchObject([
      {
        commit: 'aaaaaaaa',
        path: 'f',
        added: '++ b/other\ncommit 1\n',
        text: 'kept\n++ b/other\ncommit 1\n',
      },
    ]);
  });

  test('is handed on in bounded passages, one of which has the whole of each word of a long line', () => {
    const words = Array.from({ length: 60_000 }, (_, index) => `<${String(index).padStart(40, '0')}>`);
    const passages = read(`+${words.join('')}`, 65_536);
    expect(Math.max(...passages.map(({ text }) => text.length))).toBeLessThan(700_000);
    expect(new Set(passages.flatMap(({ added }) => added.match(/<\d+>/g))).size).toBe(words.length);
  });
});

describe("the CI's own files", () => {
  test.each([
    '.github/workflows/test.yml',
    '.github/workflows/a\nb.yml',
    '.GitHub/Workflows/test.yaml',
    'tools/setup/action.yml',
    '.gitea/workflows/test.yaml',
    '.forgejo/workflows/test.yml',
    '.gitlab-ci.yml',
    'api/deploy.gitlab-ci.yml',
    '.circleci/config.yml',
    'Jenkinsfile',
    'azure-pipelines.yml',
    'bitbucket-pipelines.yml',
    '.buildkite/hooks/pre-command',
    '.woodpecker/test.yaml',
    '.drone.yml',
    '.travis.yml',
    'appveyor.yml',
  ])('include %j', (path) => expect(isCiFile(path)).toBe(true));

  test.each(['.github/ISSUE_TEMPLATE/bug.yml', 'src/workflows/order.yml', 'src/action.ts', 'pnpm-lock.yaml'])(
    'do not include %s',
    (path) => expect(isCiFile(path)).toBe(false),
  );

  test('include what a GitLab file includes', () => {
    const isIncluded = includedBy(`
      include: [/ci/a.yml, { local: 'jobs/**.yml' }, { local: env/$STAGE.yml }, { project: other, file: b.yml }]
      child: { trigger: { include: child.yml }, script: !reference [.setup, script] }
      test: { cache: { key: { files: [pnpm-lock.yaml] } } }`);
    const included = ['ci/a.yml', 'jobs/deep/x.yml', 'env/prod.yml', 'child.yml'];
    expect([...included, 'b.yml', 'pnpm-lock.yaml'].filter((path) => isIncluded(path))).toEqual(included);
  });
});
