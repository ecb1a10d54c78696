// The clouds on loopback, each in front of a scripted model. They follow the clouds' API references, and refuse what those refuse.
import { randomBytes, verify } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { crc32 } from 'node:zlib';
import { scriptedModel, TOKENS } from '../support/model';
import { awsKey, azureKey, serviceAccountKey } from './keys';
import { signatureOf } from './sigv4';

/** What each of Claude's replies counts besides `TOKENS`. */
export const CACHE = { cache_read_input_tokens: 4000, cache_creation_input_tokens: 200 };

export const failure = (status, json, headers = {}) => ({
  status,
  headers: { 'content-type': 'application/json', ...headers },
  body: JSON.stringify(json),
});
const ok = (json) => failure(200, json);
const textStream = (events) => ({
  status: 200,
  headers: { 'content-type': 'text/event-stream' },
  body: events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''),
});

/** `check` refuses a call, or gives what to do with it. Replies in `next` come before the model's, once each. */
async function fakeCloud(script, check) {
  const model = await scriptedModel({ post() {} }, script);
  const [calls, refused, next] = [[], [], []];
  const ask = (path, json) =>
    fetch(model.url + path, {
      method: 'POST',
      headers: { authorization: `Bearer ${model.key}`, 'content-type': 'application/json' },
      body: JSON.stringify(json),
    });

  const server = createServer(async (request, response) => {
    const { method, url: path, headers } = request;
    const call = { method, path, headers, body: await text(request) };
    calls.push(call);
    const verdict = check(call);
    if (verdict.status >= 400) refused.push(`${path}: ${verdict.body}`);
    const reply = typeof verdict === 'function' ? (next.shift() ?? (await verdict(ask))) : verdict;
    response.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    model,
    calls,
    refused,
    next,
    [Symbol.asyncDispose]() {
      server.close().closeAllConnections();
      return model[Symbol.asyncDispose]();
    },
  };
}

/** Claude's reply as a list of events, or as one message if no stream was asked for. */
async function claudesReply(ask, call) {
  const body = await (await ask('/v1/messages', call)).text();
  const withCache = (key, value) => (key === 'usage' && value.input_tokens ? { ...value, ...CACHE } : value);
  if (!call.stream) return JSON.parse(body, withCache);
  return Array.from(body.matchAll(/^data: (.*)$/gm), ([, json]) => JSON.parse(json, withCache));
}

const CLAUDES_FIELDS =
  /^(anthropic_version|messages|system|max_tokens|tools|tool_choice|thinking|temperature|top_[pk]|stop_sequences|metadata|output_config|context_management)$/;
/** Flags of Anthropic's own API, which the clouds answer with "invalid beta flag". */
const NOT_IN_CLOUDS = /^(oauth|prompt-caching-scope|advanced-tool-use|redact-thinking|fast-mode)-/;

function whyInvalid(call, version, betas, ...ownFields) {
  const extra = Object.keys(call).find((name) => !CLAUDES_FIELDS.test(name) && !ownFields.includes(name));
  if (extra) return `${extra}: Extra inputs are not permitted`;
  if (call.anthropic_version !== version) return `Invalid API version: ${call.anthropic_version}`;
  const beta = betas.find((name) => NOT_IN_CLOUDS.test(name.trim()));
  return beta && `invalid beta flag ${beta}`;
}

export const awsError = (status, type, message) => failure(status, { message }, { 'x-amzn-errortype': type });

/** One message of https://smithy.io/2.0/aws/amazon-eventstream.html */
function eventMessage(headers, payload) {
  const number = (value, bytes = 4) => Buffer.from(value.toString(16).padStart(2 * bytes, '0'), 'hex');
  const STRING = 7;
  const head = Buffer.concat(
    Object.entries({ ...headers, ':content-type': 'application/json' }).flatMap(([name, value]) => [
      number(name.length, 1),
      Buffer.from(name),
      number(STRING, 1),
      number(value.length, 2),
      Buffer.from(value),
    ]),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const withChecksum = (...parts) => Buffer.concat([...parts, number(crc32(Buffer.concat(parts)))]);
  return withChecksum(withChecksum(number(16 + head.length + body.length), number(head.length)), head, body);
}

/** An event with `exception` is one of Bedrock's own. */
export const eventStream = (...events) => ({
  status: 200,
  headers: { 'content-type': 'application/vnd.amazon.eventstream' },
  body: Buffer.concat(
    events.map(({ exception, ...event }) =>
      exception
        ? eventMessage({ ':message-type': 'exception', ':exception-type': exception }, event)
        : eventMessage(
            { ':message-type': 'event', ':event-type': 'chunk' },
            { bytes: Buffer.from(JSON.stringify(event)).toString('base64'), p: 'abcdefgh' },
          ),
    ),
  ),
});

function checkSignature(call, { key, region, hasExpired }) {
  const { authorization = '', 'x-amz-date': date = '', 'x-amz-security-token': token } = call.headers;
  if (typeof key === 'string') {
    const message = 'Authentication failed: Please make sure your API Key is valid.';
    return authorization === `Bearer ${key}` ? undefined : failure(403, { Message: message });
  }
  const [, id, scope, names = '', given] =
    /^AWS4-HMAC-SHA256 Credential=(\w+)\/([^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)$/.exec(
      authorization,
    ) ?? [];
  if (id !== key.id || token !== key.token) {
    return awsError(
      403,
      'UnrecognizedClientException',
      'The security token included in the request is invalid.',
    );
  }
  if (hasExpired) {
    return awsError(403, 'ExpiredTokenException', 'The security token included in the request is expired');
  }
  const signedHeaders = names.split(';');
  const signedAt = Date.parse(date.replace(/(....)(..)(..)T(..)(..)/, '$1-$2-$3T$4:$5:'));
  const { canonical, signature } = signatureOf(call, { secret: key.secret, scope, signedHeaders });
  const isValid =
    given === signature &&
    scope === `${date.slice(0, 8)}/${region}/bedrock/aws4_request` &&
    Math.abs(Date.now() - signedAt) < 5 * 60_000 &&
    Object.keys(call.headers).every(
      (name) => !/^(host|x-amz-.*)$/.test(name) || signedHeaders.includes(name),
    );
  const message = `The request signature we calculated does not match the signature you provided. The Canonical String for this request should have been '${canonical}'`;
  return isValid ? undefined : awsError(403, 'InvalidSignatureException', message);
}

/** `key` is an access key, or an API key. `account` may be changed while it serves. */
export async function fakeBedrock(script, { key = awsKey(), region = 'eu-west-1', enabled }) {
  const account = { key, region, enabled, hasExpired: false };
  const cloud = await fakeCloud(script, (call) => {
    const [, escaped, action] =
      /^\/model\/([^/]+)\/(invoke|invoke-with-response-stream|count-tokens)$/.exec(call.path) ?? [];
    if (!action || call.method !== 'POST') return failure(404, { message: 'UnknownOperationException' });
    const refusal = checkSignature(call, account);
    if (refusal) return refusal;

    const model = decodeURIComponent(escaped);
    if (action === 'count-tokens' && model.startsWith('anthropic.')) return ok({ inputTokens: 7 });
    if (!account.enabled.includes(model)) {
      return awsError(
        403,
        'AccessDeniedException',
        "You don't have access to the model with the specified model ID.",
      );
    }
    const json = JSON.parse(call.body);
    const flaw = whyInvalid(json, 'bedrock-2023-05-31', json.anthropic_beta ?? [], 'anthropic_beta');
    if (flaw) return awsError(400, 'ValidationException', flaw);
    return async (ask) => {
      const reply = await claudesReply(ask, { ...json, model, stream: action !== 'invoke' });
      return Array.isArray(reply) ? eventStream(...reply) : ok(reply);
    };
  });
  const secret = { name: 'AMAZON_BEDROCK', value: key.file ?? key, baseUrl: cloud.url };
  return { ...cloud, account, secret: { ...secret, cloud: { provider: 'bedrock', region } } };
}

export const googleError = (code, status, message) => failure(code, [{ error: { code, message, status } }]);

/** https://developers.google.com/identity/protocols/oauth2/service-account#httprest */
function grantToken({ body }, account) {
  const form = new URLSearchParams(body);
  const [head = '', claims = '', signature = ''] = form.get('assertion')?.split('.') ?? [];
  const isSigned = verify(
    'RSA-SHA256',
    Buffer.from(`${head}.${claims}`),
    account.key.publicKey,
    Buffer.from(signature, 'base64url'),
  );
  if (!isSigned) return failure(400, { error: 'invalid_grant', error_description: 'Invalid JWT Signature.' });
  const { iss, aud, scope, iat, exp } = JSON.parse(Buffer.from(claims, 'base64url'));
  const isValid =
    form.get('grant_type') === 'urn:ietf:params:oauth:grant-type:jwt-bearer' &&
    iss === account.key.fields.client_email &&
    aud === 'https://oauth2.googleapis.com/token' &&
    scope === 'https://www.googleapis.com/auth/cloud-platform' &&
    Math.abs(Date.now() / 1000 - iat) < 300 &&
    exp - iat <= 3600;
  if (!isValid) return failure(400, { error: 'invalid_grant', error_description: 'Invalid JWT.' });
  const token = `ya29.c.${randomBytes(40).toString('base64url')}`;
  account.tokens.push(token);
  return ok({ access_token: token, expires_in: account.tokenSeconds, token_type: 'Bearer' });
}

/** Emptying `account.tokens` ends the access tokens that it has given. */
export async function fakeVertex(script, { region = 'us-east5', enabled, tokenSeconds = 3599 }) {
  const account = { key: serviceAccountKey(), enabled, tokens: [], tokenSeconds, tokenReplies: [] };
  const models = `/v1/projects/acme-models/locations/${region}/publishers/anthropic/models/`;
  const cloud = await fakeCloud(script, (call) => {
    if (call.path === '/token') return account.tokenReplies.shift() ?? grantToken(call, account);
    if (!account.tokens.some((token) => call.headers.authorization === `Bearer ${token}`)) {
      return googleError(401, 'UNAUTHENTICATED', 'Request had invalid authentication credentials.');
    }
    const [model, action] = call.path.replace(models, '').split(':');
    if (model === 'count-tokens' && action === 'rawPredict') return ok({ input_tokens: 7 });
    if (!account.enabled.includes(model) || !/^(streamR|r)awPredict$/.test(action)) {
      const name = `${models.slice(4)}${model}`;
      const message = `Publisher Model \`${name}\` was not found or your project does not have access to it.`;
      return googleError(404, 'NOT_FOUND', message);
    }
    const json = JSON.parse(call.body);
    const betas = call.headers['anthropic-beta']?.split(',') ?? [];
    const message = whyInvalid(json, 'vertex-2023-10-16', betas, 'stream');
    if (message) return failure(400, { type: 'error', error: { type: 'invalid_request_error', message } });
    return async (ask) => {
      const reply = await claudesReply(ask, { ...json, model });
      if (!Array.isArray(reply)) return ok(reply);
      return textStream(reply);
    };
  });
  const secret = { name: 'GOOGLE_VERTEX', value: account.key.file, baseUrl: cloud.url };
  const settings = { provider: 'vertex', region, tokenUrl: `${cloud.url}/token` };
  return { ...cloud, account, secret: { ...secret, cloud: settings } };
}

const azureError = (status, code, message) => failure(status, { error: { code, message } });
const toolsIn = (items = []) => items.flatMap((item) => [item, ...toolsIn(item.tools)]);

/** Codex leaves it to a provider that is named Azure to shorten a long conversation, and wants exactly this one item. */
function compaction() {
  const item = { type: 'compaction', id: 'cmp_1', encrypted_content: randomBytes(30).toString('base64url') };
  const { input, output } = TOKENS;
  const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
  return textStream([
    { type: 'response.created', response: { id: 'resp_1' } },
    { type: 'response.output_item.done', output_index: 0, item },
    { type: 'response.completed', response: { id: 'resp_1', output: [item], usage } },
  ]);
}

export async function fakeAzure(script, { enabled, models = undefined }) {
  const account = { key: azureKey(), enabled };
  const cloud = await fakeCloud(script, ({ path, headers, body }) => {
    if (path !== '/openai/v1/responses') return azureError(404, '404', 'Resource not found');
    if (headers['api-key'] !== account.key || headers.authorization) {
      return azureError(401, '401', 'Access denied due to invalid subscription key or wrong API endpoint.');
    }
    const json = JSON.parse(body);
    if (!account.enabled.includes(json.model)) {
      return azureError(404, 'DeploymentNotFound', 'The API deployment for this resource does not exist.');
    }
    // OpenAI itself takes these.
    if (toolsIn([json, ...json.input]).some(({ description }) => description === '')) {
      return azureError(
        400,
        'empty_string',
        "Invalid 'description': Expected a string with minimum length 1.",
      );
    }
    if (json.input.at(-1)?.type === 'compaction_trigger') return compaction;
    return async (ask) => {
      const reply = await ask('/v1/responses', json);
      const headers = { 'content-type': reply.headers.get('content-type') };
      return { status: reply.status, headers, body: await reply.text() };
    };
  });
  const secret = { name: 'AZURE_OPENAI', value: account.key, baseUrl: cloud.url };
  return { ...cloud, account, secret: { ...secret, cloud: { provider: 'azure', models } } };
}
