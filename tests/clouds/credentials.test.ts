import { usualSecretsOf } from '../../domain/agent/choice';
import { cloudApiRoot, CloudInput } from '../../domain/agent/cloud';
import { partsOf, readCloudCredential } from '../../domain/agent/cloud-credential';
import { chooseSecret } from '../../domain/secret/limits';
import { SecretInput } from '../../domain/secret/secret';
import { awsKey, azureKey, bedrockApiKey, serviceAccountKey } from './keys';

const BEDROCK = { provider: 'bedrock', region: 'us-east-1' };
const VERTEX = { provider: 'vertex', region: 'global' };

const read = (input, stored?) => readCloudCredential(SecretInput.parse({ name: 'KEY', ...input }), stored);

describe("AWS's keys", () => {
  const { id, secret, file } = awsKey();
  const temporary = awsKey({ temporary: true });
  const apiKey = bedrockApiKey();
  const whole = [temporary.id, temporary.secret, temporary.token];
  const variables = ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY', 'AWS_SESSION_TOKEN'];
  const assigned = (line) => variables.map((name, at) => line(name, whole[at])).join('\r\n');

  test.each([
    ["the console's CSV", file, [id, secret]],
    [
      "a new user's CSV",
      `User name,Password,Access key ID,Secret access key,Console login link\nci,"a,b",${id},${secret},https://example.com`,
      [id, secret],
    ],
    ["a spreadsheet's CSV", `"Access key ID";"Secret access key"\n"${id}";"${secret}"\n\n`, [id, secret]],
    ['cells that were pasted', `Access key ID\tSecret access key\n${id}\t${secret}`, [id, secret]],
    ["the root user's file", `AWSAccessKeyId=${id}\r\nAWSSecretKey=${secret}`, [id, secret]],
    [
      'a credentials file',
      `# aws_access_key_id = OLD\n[ci]\naws_access_key_id = ${id}  \naws_secret_access_key = ${secret} ; mine`,
      [id, secret],
    ],
    ['a temporary key', temporary.file, whole],
    ["a shell's lines", assigned((name, value) => `export ${name}="${value}"`), whole],
    ["PowerShell's lines", assigned((name, value) => `$Env:${name}="${value}"`), whole],
    [
      "the AWS CLI's JSON",
      JSON.stringify({
        Credentials: { AccessKeyId: whole[0], SecretAccessKey: whole[1], SessionToken: whole[2] },
      }),
      whole,
    ],
    ['an API key', `${apiKey}\n`, [apiKey]],
    ["an API key's CSV", `API key name,API key\nBedrockAPIKey-ab12-at-1,${apiKey}`, [apiKey]],
    ["an API key's variable", `export AWS_BEARER_TOKEN_BEDROCK=${apiKey}`, [apiKey]],
  ])('%s is read', (_, value, parts) => {
    expect(read({ value, cloud: BEDROCK })).toEqual({ cloud: BEDROCK, value: parts.join('\n') });
  });

  test.each([
    ['an id alone', id, 'both an access key'],
    ['a cut id', file.replace(id, id.slice(0, 9)), 'id that is not whole'],
    ['a secret alone', secret, 'both an access key'],
    ["Anthropic's key", `sk-ant-${id}`, 'must be a Bedrock API key'],
    ['a program', '[default]\ncredential_process = /bin/keys', 'is never used'],
    ['a role', '[ci]\nrole_arn = arn:aws:iam::1:role/ci\ncredential_source = Environment', 'is never used'],
    ['two profiles', temporary.file + awsKey({ temporary: true }).file, 'several keys'],
    ['half a temporary key', temporary.file.replace(/aws_session.*/, ''), 'without its session token'],
  ])('%s is refused', (_, value, cause) => {
    expect(() => read({ value, cloud: BEDROCK })).toThrow(cause);
  });
});

describe("Google's keys", () => {
  const { fields, file } = serviceAccountKey();
  const changed = (changes) => JSON.stringify({ ...fields, ...changes });

  test('a key gives its project and its account, and only its secret parts are kept', () => {
    const credential = read({ value: `\uFEFF${file.replaceAll('\n', '\r\n')}\r\n`, cloud: VERTEX });

    expect(credential.cloud).toEqual({
      ...VERTEX,
      project: 'acme-models',
      serviceAccount: fields.client_email,
    });
    expect(partsOf(credential).map(({ value }) => value)).toEqual([
      fields.private_key_id,
      ...fields.private_key.trim().split('\n').slice(1, -1),
    ]);
  });

  test.each([
    [{ type: 'external_account', credential_source: { file: '/var/token' } }, 'No other type'],
    [{ type: 'impersonated_service_account' }, 'No other type'],
    [{ type: 'authorized_user' }, 'No other type'],
    [{ token_uri: 'https://tokens.example.com' }, "token_uri is not Google's"],
    [{ private_key: '/keys/mine.pem' }, 'no whole private_key'],
    [{ client_email: undefined }, 'lacks its client_email'],
    [{ project_id: '../other' }, "cloud.project: must be a project's id"],
  ])('a file with %j is refused', (changes, cause) => {
    expect(() => read({ value: changed(changes), cloud: VERTEX })).toThrow(cause);
  });

  test('a new key keeps the settings that are left out', () => {
    const settings = {
      project: 'acme-other',
      models: { opus: 'claude-x' },
      tokenUrl: 'https://example.com/token',
    };
    const stored = { ...read({ value: file, cloud: { ...VERTEX, ...settings } }), baseUrl: null };
    const value = changed({ client_email: 'new@example.com' });

    expect(read({ value }, stored).cloud).toEqual({ ...stored.cloud, serviceAccount: 'new@example.com' });
    expect(
      read({ value: file, cloud: { provider: 'vertex', region: 'eu', tokenUrl: null } }, stored).cloud,
    ).toEqual({
      ...stored.cloud,
      region: 'eu',
      tokenUrl: undefined,
    });
  });
});

test("a cloud's usual name makes a new secret that cloud's, and leaves an older one as it was", () => {
  const input = { name: 'AZURE_OPENAI', value: azureKey(), baseUrl: 'https://acme.openai.azure.com' };

  expect(read(input).cloud).toEqual({ provider: 'azure' });
  expect(read(input, { baseUrl: input.baseUrl, cloud: null })).toBeUndefined();
  expect(() => read({ ...input, baseUrl: undefined })).toThrow("baseUrl: must be the resource's endpoint");
  expect(() => read({ ...input, cloud: BEDROCK })).toThrow('is where agents look for Azure OpenAI');
  expect(() => read({ ...input, allowInSandbox: true })).toThrow('never enters a sandbox');
  expect(() => read({ name: 'AMAZON_BEDROCK', value: bedrockApiKey() })).toThrow('cloud.region: is required');
});

test("a cloud comes before the maker's key, but an ordinary secret of its name does not", () => {
  const key = { name: 'OPENAI_API_KEY', cloud: null };
  const azure = { name: 'AZURE_OPENAI', cloud: { provider: 'azure' } };
  const chosen = (agent, ...secrets) => chooseSecret(secrets, usualSecretsOf(agent, 'openai'));

  expect(chosen('codex', key, azure)).toBe(azure);
  expect(chosen('qwen', key, azure)).toBe(key);
  expect(chosen('codex', key, { ...azure, cloud: null })).toBe(key);
});

test.each(['example.com/', 'us-east-1.example.com#', 'us-east-1/..', ''])('"%s" is no region', (region) => {
  expect([BEDROCK, VERTEX].filter((cloud) => CloudInput.safeParse({ ...cloud, region }).success)).toEqual([]);
});

test.each([
  [BEDROCK, null, 'https://bedrock-runtime.us-east-1.amazonaws.com'],
  [BEDROCK, 'https://models.example.com/bedrock/', 'https://models.example.com/bedrock'],
  [VERTEX, null, 'https://aiplatform.googleapis.com/v1'],
  [{ ...VERTEX, region: 'eu' }, null, 'https://aiplatform.eu.rep.googleapis.com/v1'],
  [{ ...VERTEX, region: 'us-east5' }, null, 'https://us-east5-aiplatform.googleapis.com/v1'],
  [VERTEX, 'https://models.example.com/v1/', 'https://models.example.com/v1'],
  ...['/', '/openai', '/openai/v1/', '/openai/deployments/x/responses'].map((path) => [
    { provider: 'azure' },
    `https://acme.openai.azure.com${path}`,
    'https://acme.openai.azure.com/openai/v1',
  ]),
])('%j with the base URL %s is called at %s', (account, baseUrl, root) => {
  expect(cloudApiRoot(account, baseUrl)).toBe(root);
});
