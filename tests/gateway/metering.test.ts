import fc from 'fast-check';
import { AGENTS } from '../../domain/agent/agent';
import { classifyModelError } from '../../domain/agent/model-errors';
import { apiRoot, otherIssuer } from '../../domain/agent/provider';
import { Meter } from '../../images/gateway/meter';
import { costOf, meteredCall } from '../../images/gateway/prices';
import { diagnose } from '../../images/gateway/rejection';
import { anyCuts, chunksOf } from '../support/chunks';

fc.configureGlobal({ seed: 20_260_101, numRuns: 200 });

const stream = (...events) => events.map((event) => `data: ${JSON.stringify(event)}\r\n\r\n`).join('');

/** A byte at a time, so that every event and character is split. */
function meter(dialect, reply, requestBytes = 0) {
  const reader = new Meter(dialect, requestBytes);
  for (const byte of Buffer.from(reply)) {
    reader.push(Buffer.of(byte), { isStream: reply.startsWith('data:') });
  }
  return reader.end();
}

const anthropicStart = {
  type: 'message_start',
  message: { usage: { input_tokens: 100, cache_read_input_tokens: 900, output_tokens: 1 } },
};
const chat = { prompt_tokens: 1000, completion_tokens: 50, prompt_tokens_details: { cached_tokens: 900 } };
const responses = { input_tokens: 1000, output_tokens: 50, input_tokens_details: { cached_tokens: 900 } };
const google = {
  promptTokenCount: 1000,
  cachedContentTokenCount: 900,
  candidatesTokenCount: 20,
  thoughtsTokenCount: 30,
};

test.each([
  [
    'anthropic',
    stream(anthropicStart, { type: 'message_delta', usage: { input_tokens: 0, output_tokens: 50 } }),
  ],
  [
    'chat',
    `${stream({ choices: [{ delta: { content: '日本' } }], usage: null }, { usage: chat })}data: [DONE]\n\n`,
  ],
  ['chat', JSON.stringify({ usage: chat })],
  ['responses', stream({ response: { usage: null } }, { response: { usage: responses } })],
  ['google', stream({ usageMetadata: { promptTokenCount: 1000 } }, { usageMetadata: google })],
  ['google', JSON.stringify([{ usageMetadata: google }])],
])('a reply in the dialect %s is counted with its cached and reasoning tokens', (dialect, reply) => {
  expect(meter(dialect, reply)).toMatchObject({
    counts: { input_tokens: 1000, cache_read_tokens: 900, output_tokens: 50 },
    estimated: false,
  });
});

test('a reply that is cut off, or has no counts, is estimated and never free', () => {
  const text = 'x'.repeat(400);

  expect(meter('anthropic', stream(anthropicStart, { delta: { text } }))).toMatchObject({
    counts: { input_tokens: 1000, output_tokens: 100 },
    estimated: true,
  });
  expect(meter('chat', stream({ choices: [{ delta: { content: text } }] }), 8000)).toEqual({
    counts: { input_tokens: 2000, output_tokens: 100 },
    estimated: true,
  });
});

test('an estimate is the same wherever the reply is split, and however its lines end', () => {
  const anyTexts = fc.array(fc.string({ unit: 'binary' }));
  fc.assert(
    fc.property(anyTexts, fc.constantFrom('\n', '\r\n'), anyCuts, (texts, lineEnd, cuts) => {
      const reply = stream(...texts.map((content) => ({ choices: [{ delta: { content } }] })));
      const reader = new Meter('chat', 0);

      for (const chunk of chunksOf(Buffer.from(reply.replaceAll('\r\n', lineEnd)), cuts)) {
        reader.push(chunk, { isStream: true });
      }

      expect(reader.end().counts.output_tokens).toBe(Math.ceil(texts.join('').length / 4));
    }),
  );
});

test.each(Object.entries({ anthropic: anthropicStart.message.usage, chat, responses, google }))(
  'whatever a server of the dialect %s gives as a count, the cost is a number and never negative',
  (dialect, usage) => {
    const junk = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.integer());
    fc.assert(
      fc.property(fc.constantFrom(...Object.keys(usage)), junk, (name, count) => {
        const { counts } = meter(dialect, JSON.stringify({ usage: { ...usage, [name]: count } }));

        for (const prices of [{}, { 'gpt-4.1': { input: 1, output: 10 } }]) {
          const cost = costOf(counts, 'gpt-4.1', { prices, apiRoot: 'http://127.0.0.1:1/v1' });
          expect(cost).toBeGreaterThanOrEqual(0);
          expect(cost).toBeLessThan(Infinity);
        }
      }),
      { numRuns: 50 },
    );
  },
);

test('a reply is counted however deep its tool call is nested', () => {
  const input = `${'['.repeat(20_000)}${']'.repeat(20_000)}`;

  expect(meter('chat', `{"input":${input},"usage":${JSON.stringify(chat)}}`).estimated).toBe(false);
});

test('a Gemini reply that is cut off before it counts its output is estimated', () => {
  const chunk = {
    candidates: [{ content: { parts: [{ text: 'x'.repeat(400) }] } }],
    usageMetadata: { promptTokenCount: 9 },
  };

  expect(meter('google', stream(chunk))).toMatchObject({ counts: { output_tokens: 100 }, estimated: true });
});

test.each([
  [
    'responses',
    { type: 'response.failed', response: { error: { code: 'rate_limit_exceeded' }, usage: null } },
  ],
  ['anthropic', { type: 'error', error: { type: 'overloaded_error' } }],
  ['chat', { error: { message: 'Busy' } }],
])('a stream in the dialect %s that holds only an error costs nothing', (dialect, event) => {
  expect(meter(dialect, stream(event), 8000)).toBeUndefined();
});

test.each(Object.values(AGENTS).flatMap(({ defaultModel }) => defaultModel ?? []))(
  'the default model %s has a price',
  (model) => {
    expect(
      costOf({ input_tokens: 1000 }, model, { prices: {}, apiRoot: 'http://127.0.0.1:1' }),
    ).toBeGreaterThan(0);
  },
);

describe('a call is billed', () => {
  const usage = { input_tokens: 100_000, output_tokens: 0 };
  const billed = (dialect, model, reply, prices = {}) =>
    meteredCall(meter(dialect, JSON.stringify(reply)), model, { prices, apiRoot: 'http://127.0.0.1:1' });

  test.each([
    [0.5, 'responses', 'gpt-5.5', { usage, service_tier: 'default' }],
    [1.25, 'responses', 'gpt-5.5', { usage, service_tier: 'priority' }],
    [0.25, 'responses', 'gpt-5.5', { usage, service_tier: 'flex' }],
    [0.5, 'anthropic', 'claude-opus-5', { usage: { ...usage, speed: 'standard', service_tier: 'priority' } }],
    [1, 'anthropic', 'claude-opus-5', { usage: { ...usage, speed: 'fast' } }],
    [0.55, 'anthropic', 'claude-opus-5', { usage: { ...usage, inference_geo: 'us' } }],
  ])('$%d for the terms on which it was served (%#)', (usd, dialect, model, reply) => {
    expect(billed(dialect, model, reply).costUsd).toBeCloseTo(usd, 8);
  });

  test('for each time that a model ran, at the price of that model', () => {
    const iterations = [
      { type: 'compaction', ...usage },
      { type: 'advisor_message', model: 'claude-opus-5', ...usage },
      { type: 'message', ...usage },
    ];

    expect(billed('anthropic', 'claude-sonnet-4-6', { usage: { ...usage, iterations } })).toMatchObject({
      usage: { inputTokens: 300_000 },
      costUsd: expect.closeTo(0.3 + 0.5 + 0.3, 8),
    });
  });

  test("for Google's searches", () => {
    const reply = {
      candidates: [{ groundingMetadata: { webSearchQueries: ['a', 'b', 'c'] } }],
      usageMetadata: { promptTokenCount: 1000, candidatesTokenCount: 0 },
    };

    expect(billed('google', 'gemini-3.1-pro-preview', reply).costUsd).toBeCloseTo(0.002 + 3 * 0.014, 8);
  });
});

test('an error that only mentions billing is no exhausted quota', () => {
  expect(classifyModelError('Invalid schema for the tool mcp__billing__refund', 400)).toBe('agent_error');
});

test.each([
  ['sk-ant-api03-made-up', null, 'openai', 'anthropic'],
  ['sk-ant-api03-made-up', null, 'anthropic', undefined],
  ['sk-ant-api03-made-up', 'https://llm.example', 'openai', undefined],
  ['sk-proj-made-up', 'https://llm.example', 'chatgpt', 'openai'],
  ['anything', null, 'google', undefined],
])('the key %s with the base URL %s is kept from %s as a key of %s', (value, baseUrl, provider, issuer) => {
  expect(otherIssuer({ value, baseUrl }, provider)).toBe(issuer);
});

test("a call is priced by the profile's price, or else by the table's", () => {
  const counts = { input_tokens: 100_000, cache_read_tokens: 50_000, output_tokens: 10_000 };
  const price = (model, prices = {}) => costOf(counts, model, { prices, apiRoot: 'http://127.0.0.1:1/v1' });

  expect(price('claude-sonnet-4-6')).toBeCloseTo(0.05 * 3 + 0.05 * 0.3 + 0.01 * 15, 8);
  expect(price('claude-sonnet-4-6', { 'claude-sonnet-4-6': { input: 1, output: 10 } })).toBeCloseTo(0.2, 8);
  expect(price('local', { local: { input: 0, output: 0 } })).toBe(0);
  expect([price('acme-coder'), price('constructor')]).toEqual([null, null]);
});

test.each([
  [{ 'retry-after': '30' }, '', 30],
  [{ 'retry-after': 'Tue, 01 Jan 2030 00:02:00 GMT' }, '', 120],
  [{ 'retry-after-ms': '1500', 'retry-after': '2' }, '', 1.5],
  [{ 'anthropic-ratelimit-unified-reset': '1893474000' }, '', 5 * 3600],
  [{}, '{ "error": { "details": [{ "retryDelay": "41s" }] } }', 41],
  [{ 'retry-after': 'soon' }, 'Slow down', NaN],
])('the time to come back is read from %j %s', (headers, body, seconds) => {
  const now = Date.parse('2030-01-01T00:00:00Z');

  expect((diagnose({ status: 429, headers, body }, now).retryAt - now) / 1000).toBe(seconds);
});

test.each([
  ['openai', 'http://localhost:11434', 'http://localhost:11434/v1'],
  ['openai', 'http://localhost:11434/v1/', 'http://localhost:11434/v1'],
  ['openai', 'https://llm.example/v1beta/openai/', 'https://llm.example/v1beta/openai'],
  ['anthropic', 'https://llm.example/anthropic', 'https://llm.example/anthropic/v1'],
  ['anthropic', 'https://llm.example/v1', 'https://llm.example/v1'],
  ['google', null, 'https://generativelanguage.googleapis.com/v1beta'],
])('for %s, the base URL %s means %s', (provider, baseUrl, root) => {
  expect(apiRoot(provider, baseUrl)).toBe(root);
});
