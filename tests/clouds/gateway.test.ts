// The gateway's own code against the fake clouds, with no container.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import fc from 'fast-check';
import { cloudApiRoot } from '../../domain/agent/cloud';
import { readCloudCredential } from '../../domain/agent/cloud-credential';
import { parseJournal } from '../../domain/network/gateway';
import { SecretInput } from '../../domain/secret/secret';
import { eventReader } from '../../images/gateway/clouds/event-stream';
import { serveModelCall } from '../../images/gateway/model';
import { JOURNALS } from '../../images/layout';
import { say, TOKENS } from '../support/model';
import {
  awsError,
  CACHE,
  eventStream,
  failure,
  fakeAzure,
  fakeBedrock,
  fakeVertex,
  googleError,
} from './fakes';
import { awsKey, azureKey, bedrockApiKey, serviceAccountKey } from './keys';
import { signatureOf } from './sigv4';

jest.mock('../../images/layout', () => ({
  ...jest.requireActual('../../images/layout'),
  JOURNALS: jest.requireActual('node:fs').mkdtempSync(`${jest.requireActual('node:os').tmpdir()}/journals-`),
}));
// The build gives these two their names.
jest.mock('../../images/gateway/clouds/aws.js', () => jest.requireActual('../../images/gateway/clouds/aws'), {
  virtual: true,
});
jest.mock(
  '../../images/gateway/clouds/google.js',
  () => jest.requireActual('../../images/gateway/clouds/google'),
  { virtual: true },
);
afterAll(() => rmSync(JOURNALS, { recursive: true }));

const HELLO = [say('Hello')];
const HAIKU = 'eu.anthropic.claude-haiku-4-5-20251001-v1:0';
const ASKED = { max_tokens: 9, messages: [{ role: 'user', content: 'Hi' }] };
const VERTEX_MODELS = '/v1/projects/runtree/locations/global/publishers/anthropic/models';

/** For each cloud: its fake, and a call as the agent's CLI makes it. */
const CLOUDS = {
  bedrock: {
    start: (options = {}) => fakeBedrock(HELLO, { enabled: [HAIKU], ...options }),
    path: '/model/claude-haiku-4-5/invoke-with-response-stream',
    json: { ...ASKED, anthropic_version: 'bedrock-2023-05-31' },
  },
  vertex: {
    start: (options = {}) => fakeVertex(HELLO, { enabled: ['claude-haiku-4-5@20251001'], ...options }),
    path: `${VERTEX_MODELS}/claude-haiku-4-5:streamRawPredict`,
    json: { ...ASKED, anthropic_version: 'vertex-2023-10-16', stream: true },
  },
  azure: {
    start: () => fakeAzure(HELLO, { enabled: ['prod', 'staging'], models: { 'gpt-5.5': 'prod' } }),
    path: '/v1/responses',
    json: { model: 'gpt-5.5', input: ASKED.messages, stream: true },
  },
};

/** One run's calls, with the fake's credential as it would be stored. */
async function gatewayFor({ secret }, terms = {}) {
  const { cloud, value: key } = readCloudCredential(SecretInput.parse(secret), undefined);
  const apiRoot = cloudApiRoot(cloud, secret.baseUrl);
  const model = {
    cloud,
    key,
    apiRoot,
    secret: secret.name,
    prices: {},
    budget: {},
    retrySeconds: 0,
    ...terms,
  };
  const run = { runId: randomUUID(), grant: { model } };
  const server = createServer((request, response) =>
    serveModelCall(run, new URL(request.url, 'http://gateway'), request, response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const usual = CLOUDS[cloud.provider];
  return {
    async call({ path = usual.path, json = {}, ...request } = {}) {
      const body = JSON.stringify({ ...usual.json, ...json });
      const url = `http://127.0.0.1:${server.address().port}/model${path}`;
      const response = await fetch(url, { method: 'POST', body, ...request });
      return { status: response.status, body: await response.text() };
    },
    notes: (kind) =>
      parseJournal(readFileSync(`${JOURNALS}/${run.runId}`, 'utf8')).filter((note) => note.kind === kind),
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

test("the fake's check gives the signature of post-vanilla in AWS's test suite", () => {
  const headers = { host: 'example.amazonaws.com', 'x-amz-date': '20150830T123600Z' };
  const { signature } = signatureOf(
    { method: 'POST', path: '/', headers, body: '' },
    {
      secret: ['wJalrXUtnFEMI', 'K7MDENG+bPxRfiCYEXAMPLEKEY'].join('/'),
      scope: '20150830/us-east-1/service/aws4_request',
      signedHeaders: Object.keys(headers),
    },
  );

  expect(signature).toBe('5da7c1a2acd57cee7505fc6676e4e544621c30862966e37dddb68e92efbe5d6b');
});

const { cache_read_input_tokens: READ, cache_creation_input_tokens: WRITTEN } = CACHE;
const HAIKUS_CALL = {
  usage: { inputTokens: TOKENS.input + READ + WRITTEN, cachedTokens: READ, outputTokens: TOKENS.output },
  cacheWriteTokens: WRITTEN,
  costUsd: expect.closeTo((1.1 * (TOKENS.input + 0.1 * READ + 1.25 * WRITTEN + 5 * TOKENS.output)) / 1e6, 9),
  estimated: false,
};

test.each([
  ['an access key', awsKey()],
  ['a temporary key', awsKey({ temporary: true })],
  ['an API key', bedrockApiKey()],
])('Bedrock takes %s, and its replies are metered with their cache tokens', async (_, key) => {
  await using cloud = await CLOUDS.bedrock.start({ key });
  using gateway = await gatewayFor(cloud);

  await gateway.call();
  const whole = await gateway.call({ path: `/model/${encodeURIComponent(HAIKU)}/invoke` });

  expect(JSON.parse(whole.body).content).toMatchObject([{ text: 'Hello' }]);
  expect(gateway.notes('call')).toMatchObject(
    Array(2).fill({ ...HAIKUS_CALL, model: HAIKU, cloud: 'bedrock' }),
  );
});

test('a listed ARN is signed with its slash, and priced as its model', async () => {
  const arn = 'arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc123';
  await using cloud = await CLOUDS.bedrock.start({ enabled: [arn] });
  cloud.secret.cloud.models = { 'claude-haiku-4-5': arn };
  using gateway = await gatewayFor(cloud);

  await gateway.call();

  expect(gateway.notes('call')).toMatchObject([{ ...HAIKUS_CALL, model: arn }]);
});

test("Bedrock's stream gives the same events wherever it is cut, and a damaged one gives none", async () => {
  const events = [{ type: 'ping' }, { delta: { text: '日本'.repeat(100) } }, { type: 'message_stop' }];
  const { body } = eventStream(...events);

  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(body.length)), async (cuts) => {
      const places = [0, ...cuts.sort((a, b) => a - b)];
      const chunks = places.map((from, at) => body.subarray(from, places[at + 1]));
      expect(chunks.flatMap(await eventReader())).toEqual(events);
    }),
    { seed: 20_260_101 },
  );
  const read = await eventReader();
  expect(() => read(body.fill(0, 30, 31))).toThrow('checksum');
});

test("Vertex AI's token is used while it lasts, and is replaced once Google has ended it", async () => {
  await using cloud = await CLOUDS.vertex.start();
  using gateway = await gatewayFor(cloud);

  await Promise.all([gateway.call(), gateway.call()]);
  await gateway.call();
  expect(cloud.account.tokens.splice(0)).toHaveLength(1);
  await gateway.call();

  expect(cloud.account.tokens).toHaveLength(1);
  expect(gateway.notes('call')).toMatchObject(
    Array(4).fill({ ...HAIKUS_CALL, model: 'claude-haiku-4-5@20251001' }),
  );
});

test('a token that is about to end is renewed before it is refused', async () => {
  await using cloud = await CLOUDS.vertex.start({ tokenSeconds: 60 });
  using gateway = await gatewayFor(cloud);

  await gateway.call();
  await gateway.call();

  expect(cloud.account.tokens).toHaveLength(2);
  expect(cloud.refused).toEqual([]);
});

test("Azure's deployment is priced as its model, and one without a price cannot pass a budget", async () => {
  await using cloud = await CLOUDS.azure.start();
  using gateway = await gatewayFor(cloud, { budget: { usd: 5 } });

  await gateway.call();
  await gateway.call({ json: { model: 'staging' } });

  expect(cloud.calls).toHaveLength(1);
  expect(gateway.notes('call')).toMatchObject([{ model: 'prod', costUsd: expect.closeTo(0.0065, 9) }]);
  expect(gateway.notes('halt')).toMatchObject([{ code: 'model_unpriced' }]);
});

test.each([
  ['bedrock', '/model/claude-haiku-4-5/converse', 404],
  ['bedrock', '/async-invoke', 404],
  ['bedrock', '/v1/messages', 404],
  ['bedrock', '/model/amazon.nova-pro-v1%3A0/invoke', 400],
  ['bedrock', `/model/${encodeURIComponent('arn:aws:bedrock:us-east-1:999999999999:prompt/x')}/invoke`, 400],
  ['bedrock', '/model/claude-x%2F..%2F..%2Fguardrail/invoke', 400],
  ['vertex', '/v1/projects/acme-models/locations/us-east5/batchPredictionJobs', 404],
  ['vertex', `${VERTEX_MODELS.replace('anthropic', 'google')}/gemini-3-pro:rawPredict`, 404],
  ['vertex', `${VERTEX_MODELS}/claude-x%3Fa=b:rawPredict`, 400],
  ['azure', '/v1/files', 404],
  ['azure', '/v1/responses/resp_1/cancel', 404],
])('%s is never asked for %s', async (name, path, status) => {
  await using cloud = await CLOUDS[name].start();
  using gateway = await gatewayFor(cloud);

  expect(await gateway.call({ path })).toMatchObject({ status });
  expect(cloud.calls).toEqual([]);
});

test.each(Object.keys(CLOUDS))(
  "%s gets none of an agent's web tools, query or headers for it",
  async (name) => {
    await using cloud = await CLOUDS[name].start();
    using gateway = await gatewayFor(cloud);
    const own = name === 'azure' ? { type: 'function', name: 'mine' } : { name: 'mine', input_schema: {} };
    const headers = [
      'x-goog-user-project',
      'x-amzn-bedrock-service-tier',
      'x-amz-security-token',
      'x-policy-id',
    ];

    const { status } = await gateway.call({
      path: `${CLOUDS[name].path}?userProject=other`,
      json: { tools: [{ type: 'web_search_20250305', name: 'web_search' }, own] },
      headers: headers.map((header) => [header, 'other']),
    });

    expect(status).toBe(200);
    expect(JSON.parse(cloud.calls.at(-1).body).tools).toEqual([own]);
    expect(JSON.stringify(cloud.calls)).not.toContain('other');
  },
);

test.each([
  ['bedrock', '/model/claude-haiku-4-5/count-tokens', { input: { invokeModel: { body: 'e30=' } } }],
  ['vertex', `${VERTEX_MODELS}/count-tokens:rawPredict`, { model: 'claude-haiku-4-5' }],
])('%s counts tokens', async (name, path, json) => {
  await using cloud = await CLOUDS[name].start();
  using gateway = await gatewayFor(cloud);

  expect(await gateway.call({ path, json })).toEqual({ status: 200, body: expect.stringContaining(':7}') });
});

const START = { type: 'message_start', message: { usage: { input_tokens: 9, output_tokens: 1 } } };

test.concurrent.each([
  ['bedrock', 'next', awsError(429, 'ThrottlingException', 'Too many tokens, please wait.')],
  ['bedrock', 'next', eventStream(START, { exception: 'serviceUnavailableException', message: 'Later' })],
  ['bedrock', 'next', eventStream({ exception: 'throttlingException', message: 'Too many tokens.' })],
  ['vertex', 'next', googleError(429, 'RESOURCE_EXHAUSTED', 'Quota exceeded for online_prediction_requests')],
  ['vertex', 'tokenReplies', failure(503, {})],
  ['azure', 'next', failure(429, { error: { code: '429', message: 'Rate limit.' } }, { 'retry-after': '1' })],
])('%s is waited for, and the agent sees only the try that succeeded (%#)', async (name, where, reply) => {
  await using cloud = await CLOUDS[name].start();
  using gateway = await gatewayFor(cloud, { retrySeconds: 30 });
  (cloud[where] ?? cloud.account[where]).push(reply);

  expect((await gateway.call()).status).toBe(200);
  expect(['failed', 'retry', 'call'].map((kind) => gateway.notes(kind).length)).toEqual([1, 1, 1]);
});

test.each([
  ['bedrock', 'auth', { hasExpired: true }, 'security token included in the request is expired'],
  ['bedrock', 'auth', { key: bedrockApiKey() }, '403: Authentication failed'],
  ['bedrock', 'auth', { region: 'us-east-1' }, 'signature we calculated does not match'],
  ['bedrock', 'model_unavailable', { enabled: [] }, `Amazon Bedrock, asked for ${HAIKU}, answered 403`],
  ['vertex', 'auth', { key: serviceAccountKey() }, 'service account: invalid_grant: Invalid JWT Signature'],
  ['vertex', 'model_unavailable', { enabled: [] }, 'your project does not have access'],
  ['azure', 'auth', { key: azureKey() }, 'invalid subscription key'],
  ['azure', 'model_unavailable', { enabled: [] }, 'asked for prod, answered 404: The API deployment'],
])('%s stops the run at once as %s (%#)', async (name, code, changes, cause) => {
  await using cloud = await CLOUDS[name].start();
  using gateway = await gatewayFor(cloud, { retrySeconds: 30 });
  Object.assign(cloud.account, changes);

  await gateway.call();

  expect(gateway.notes('halt')).toMatchObject([
    { code, cause: expect.stringContaining(cause), nextStep: expect.stringContaining(cloud.secret.name) },
  ]);
  expect(gateway.notes('retry')).toEqual([]);
});

test.each(Object.keys(CLOUDS))('%s is down when nothing answers', async (name) => {
  const cloud = await CLOUDS[name].start();
  using gateway = await gatewayFor(cloud);
  await cloud[Symbol.asyncDispose]();

  await gateway.call();

  expect(gateway.notes('halt')).toMatchObject([
    { code: 'provider_down', cause: expect.stringContaining('could not be reached') },
  ]);
});

test('calls that fail for free cannot fill the journal', async () => {
  await using cloud = await CLOUDS.bedrock.start();
  using gateway = await gatewayFor(cloud);

  await Promise.all(Array.from({ length: 210 }, () => gateway.call({ json: { unknown: true } })));

  expect([cloud.refused.length, gateway.notes('failed').length]).toEqual([210, 200]);
});

test('no part of a credential that a cloud quotes reaches the agent', async () => {
  const key = awsKey({ temporary: true });
  await using aws = await CLOUDS.bedrock.start({ key });
  await using google = await CLOUDS.vertex.start();
  using toAws = await gatewayFor(aws);
  using toGoogle = await gatewayFor(google);
  await toGoogle.call();
  aws.next.push(awsError(400, 'ValidationException', `${key.id}/${key.secret} ${key.token}`));
  google.next.push(googleError(400, 'INVALID_ARGUMENT', `Bearer ${google.account.tokens[0]}`));

  expect((await toAws.call()).body).toMatch(/^\{"message":"(\[redacted:AMAZON_BEDROCK\].){3}\}$/);
  expect((await toGoogle.call()).body).toContain('"Bearer [redacted:GOOGLE_VERTEX]"');
});
