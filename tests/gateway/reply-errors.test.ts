import { once } from 'node:events';
import { createServer } from 'node:http';
import { classifyModelError } from '../../domain/agent/model-errors';
import { ModelCall } from '../../images/gateway/model-call';
import {
  failingFirst,
  OVERLOADED,
  RESPONSE_CREATED,
  responseFailed,
  stream,
} from '../support/failing-replies';

const MESSAGE_START = {
  type: 'message_start',
  message: { content: [], usage: { input_tokens: 9, output_tokens: 1 } },
};
const ROLE = { choices: [{ delta: { role: 'assistant', content: '' } }] };
const TOO_LARGE = 'Request too large for gpt-5.5 on tokens per min (TPM): Limit 30000, Requested 41000.';

/** What an agent gets for one call, and what the gateway notes of it. */
async function call(dialect, replies, retrySeconds = 0) {
  using provider = await failingFirst(replies);
  const notes = [];
  const account = {
    spent: { usd: 0, tokens: 0 },
    allowance: () => null,
    note: (note) => note.kind !== 'failed' && notes.push(note),
    trackCall() {},
    closeCall: (_id, call) => call && notes.push({ kind: 'call', ...call }),
  };
  const grant = {
    apiRoot: provider.url,
    secret: 'KEY',
    key: 'made-up-key',
    retrySeconds,
    prices: {},
    budget: {},
  };
  const request = { path: '/', headers: {}, body: Buffer.from('{}'), model: 'gpt-5.5', dialect, network: {} };
  const gateway = createServer((_, response) =>
    new ModelCall(account, grant, request, response, new AbortController().signal).serve(),
  );
  await once(gateway.listen(0, '127.0.0.1'), 'listening');
  using closing = { [Symbol.dispose]: () => gateway.close().closeAllConnections() };

  const response = await fetch(`http://127.0.0.1:${gateway.address().port}`);
  return { status: response.status, body: await response.text(), notes };
}

const plainly = (status, body) => (response) =>
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));

test.each([
  ['provider_down', 'responses', stream(RESPONSE_CREATED, OVERLOADED)],
  [
    'provider_down',
    'responses',
    stream(RESPONSE_CREATED, { type: 'error', code: 'server_error', message: 'Oh' }),
  ],
  ['provider_down', 'responses', stream({ type: 'error', error: { type: 'service_unavailable_error' } })],
  ['rate_limit', 'responses', stream(responseFailed('slow_down', 'Later'))],
  ['quota', 'responses', stream(responseFailed('project_spend_limit_exceeded', 'No more'))],
  [
    'provider_down',
    'anthropic',
    stream(MESSAGE_START, { type: 'ping' }, { type: 'error', error: { type: 'api_error' } }),
  ],
  ['provider_down', 'chat', stream(ROLE, { error: { code: 502, message: 'Provider returned error' } })],
  ['rate_limit', 'chat', plainly(200, { error: { code: 429, message: 'Later' } })],
  ['provider_down', 'google', stream({ error: { code: 503, status: 'UNAVAILABLE', message: 'Later' } })],
])('%s inside a reply of the dialect %s is named, and costs nothing (%#)', async (code, dialect, reply) => {
  expect((await call(dialect, [reply])).notes).toMatchObject([{ kind: 'halt', code }]);
});

test('the agent sees only the try that succeeded', async () => {
  const answer = stream(RESPONSE_CREATED, { type: 'response.output_text.delta', delta: 'Hello' });

  expect(await call('responses', [stream(RESPONSE_CREATED, OVERLOADED), answer], 90)).toMatchObject({
    status: 200,
    body: answer,
    notes: [{ kind: 'retry', text: expect.stringContaining('currently overloaded') }, { kind: 'call' }],
  });
});

test('a rate limit inside a reply says when to come back', async () => {
  const limited = responseFailed('rate_limit_exceeded', 'Rate limit reached. Please try again in 1h20m0.5s.');

  const [{ retryAt }] = (await call('responses', [stream(limited)], 90)).notes;

  expect((Date.parse(retryAt) - Date.now()) / 60_000).toBeCloseTo(80, -1);
});

test.each([
  ['context_length_exceeded', 'Your input exceeds the context window of this model.'],
  ['rate_limit_exceeded', TOO_LARGE],
  ['invalid_prompt', 'Invalid prompt'],
])('%s, which no wait mends, reaches the agent as it came', async (code, message) => {
  const reply = stream(RESPONSE_CREATED, responseFailed(code, message));

  expect(await call('responses', [reply], 90)).toEqual({ status: 200, body: reply, notes: [] });
});

test.each([
  [
    'agent_error',
    403,
    403,
    { code: 'model_not_found', message: 'Project `p` does not have access to model `m`' },
  ],
  ['context_too_long', 429, 400, { code: 'rate_limit_exceeded', message: TOO_LARGE }],
])(
  '%s is the code for a %s that blames neither the key nor the rate',
  async (code, status, passed, error) => {
    expect(await call('responses', [plainly(status, { error })])).toMatchObject({
      status: passed,
      notes: [],
    });
    expect(classifyModelError(`unexpected status ${passed}: ${error.message}`)).toBe(code);
  },
);

test.each(['Selected model is at capacity.', 'An error occurred while processing your request.'])(
  'an agent that ends with "%s" met an outage',
  (text) => expect(classifyModelError(text)).toBe('provider_down'),
);
