import fc from 'fast-check';
import { agents } from '../../activities/agents';
import { classifyModelError } from '../../domain/agent/model-errors';
import { claudeResult, part, path, SESSIONS, step, turn } from './sessions';

fc.configureGlobal({ seed: 20_260_101, numRuns: 200 });

function read(agent, lines) {
  const reader = agents[agent].reader();
  return [...lines.flatMap((line) => reader.read(JSON.stringify(line))), ...reader.end()];
}

const resultOf = (agent, lines) => read(agent, lines).findLast(({ type }) => type === 'result');

describe.each(Object.keys(agents))('%s', (agent) => {
  test('tells the same work in the same events', () => {
    const events = read(agent, SESSIONS[agent]);
    const usage = { inputTokens: 100, cachedTokens: 30, outputTokens: 10, reportedBy: expect.any(String) };

    expect(events.filter(({ type }) => type === 'lifecycle')).toMatchObject([
      { data: { sessionId: 'session' } },
    ]);
    expect(events.filter(({ type }) => type !== 'lifecycle')).toMatchObject([
      ...(agent === 'gemini' ? [] : [{ type: 'reasoning', text: 'Hmm' }]),
      { type: 'tool_call', data: { id: '1', name: expect.any(String), input: {} } },
      { type: 'tool_result', data: { id: '1', isError: false } },
      { type: 'file_change', text: 'Wrote src/a.ts', data: { path: 'src/a.ts', deleted: false } },
      {
        type: 'tool_call',
        text: expect.stringMatching(/ false$/),
        data: { id: '2', input: { command: 'false' } },
      },
      { type: 'tool_result', text: 'No', data: { id: '2', isError: true } },
      { type: 'message', text: 'Done' },
      ...(agent === 'copilot' ? [] : [{ type: 'usage', data: usage }]),
      { type: 'result', text: 'Done', data: { failureCode: null } },
    ]);
  });

  test('keeps its last message, and has no result, when it is stopped before its last line', () => {
    const events = read(agent, SESSIONS[agent].slice(0, -1));

    expect(events.at(-1)).toEqual({ type: 'message', text: 'Done' });
  });

  test('keeps an unknown line as a debug event', () => {
    const unknownKind = fc.jsonValue().map((data) => JSON.stringify({ type: 'new', data }));
    fc.assert(
      fc.property(fc.oneof(fc.string({ unit: 'binary' }), fc.json(), unknownKind), (text) => {
        expect(agents[agent].reader().read(text)).toEqual([{ type: 'debug', text }]);
      }),
    );
  });
});

const answer = { role: 'assistant', type: 'message' };
const noTokens = { total_tokens: 0, input_tokens: 0, cached: 0 };
const opencodeError = (data) => ({ type: 'error', sessionID: 'session', error: { name: 'APIError', data } });

test.each([
  ['claude', 'rate_limit', [claudeResult({ is_error: true, result: "You've hit your limit" })]],
  ['claude', 'auth', [claudeResult({ result: 'API Error: 401 No such key' })]],
  ['claude', null, [claudeResult({ result: 'API Error: 401 No such key', usage: { output_tokens: 9 } })]],
  ['openclaude', 'rate_limit', [claudeResult({ is_error: true, result: 'API Error: 429 Slow down' })]],
  ['qwen', 'auth', [claudeResult({ result: '[API Error: 401 No such key]' })]],
  ['qwen', 'provider_down', [claudeResult({ is_error: true, error: { message: '[API Error: 502 Gone]' } })]],
  ['codex', 'rate_limit', [{ type: 'turn.failed', error: { message: 'gave up, last status: 429' } }]],
  ['codex', undefined, [{ type: 'error', message: 'Reconnecting... 1/5' }]],
  ['opencode', 'auth', [opencodeError({ message: 'No', statusCode: 401 })]],
  ['opencode', 'agent_error', [part('text', { text: 'Half an' }), step('length')]],
  ['opencode', undefined, [step('stop'), part('step_start'), step('tool-calls')]],
  [
    'copilot',
    'rate_limit',
    [
      { type: 'session.error', data: { message: 'No', statusCode: 429 } },
      { type: 'result', sessionId: 'session', exitCode: 0 },
    ],
  ],
  [
    'gemini',
    'auth',
    [{ type: 'result', status: 'error', error: { message: '[API Error: API key not valid]' } }],
  ],
  [
    'gemini',
    'auth',
    [
      { ...answer, content: '[API Error: 401 No such key]' },
      { type: 'result', status: 'success', stats: noTokens },
    ],
  ],
  ['gemini', undefined, [{ type: 'result', status: 'success', stats: noTokens }]],
])('%s reports the failure %s for %j', (agent, code, lines) => {
  expect(resultOf(agent, lines)?.data.failureCode).toBe(code);
});

test.each([
  ['claude', { type: 'system', subtype: 'api_retry', error_status: 529 }],
  ['qwen', { type: 'system', subtype: 'retry' }],
  ['codex', { type: 'error', message: 'Reconnecting... 1/5' }],
  ['copilot', { type: 'assistant.turn_retry', data: { reason: 'timeout' } }],
])('%s reports a retry', (agent, line) => {
  expect(read(agent, [line])).toMatchObject([{ type: 'retry' }]);
});

test('an edit that failed is no file change', () => {
  const events = read('claude', [
    turn('assistant', { type: 'tool_use', id: '1', name: 'Edit', input: { file_path: path } }),
    turn('user', { type: 'tool_result', tool_use_id: '1', is_error: true, content: 'No match' }),
  ]);

  expect(events.map(({ type }) => type)).toEqual(['tool_call', 'tool_result']);
});

test('an unknown block is kept beside the known ones', () => {
  const events = read('claude', [turn('assistant', { type: 'text', text: 'Look' }, { type: 'hologram' })]);

  expect(events.map(({ type }) => type)).toEqual(['message', 'debug']);
});

test.each([
  ['quota', 'You exceeded your current quota', 429],
  ['quota', 'Your credit balance is too low', 400],
  ['rate_limit', 'Quota exceeded for GenerateRequestsPerMinute; see your billing details', 429],
  ['provider_down', 'The billing service is down', 500],
  ['provider_down', '[API Error: Internal server error]', null],
  ['context_too_long', "Request exceeds the model's prompt budget (90000 tokens; limit 64000)", null],
  ['context_too_long', '[API Error: Context is too large to send safely]', null],
  ['context_too_long', 'The request exceeds the available context size', 400],
  ['auth', 'API key not valid', 400],
  ['agent_error', 'Unknown model', 404],
])('%s is the code for "%s" with the status %s', (code, text, status) => {
  expect(classifyModelError(text, status)).toBe(code);
});

test('Copilot has no result if it is stopped in the middle of its turn, though it reports a success', () => {
  const stopped = [{ type: 'abort' }, { type: 'result', sessionId: 'session', exitCode: 0 }];

  expect(resultOf('copilot', [{ type: 'assistant.turn_start' }, ...stopped])).toBeUndefined();
  expect(resultOf('copilot', [{ type: 'assistant.idle' }, ...stopped])).toBeDefined();
});
