import fc from 'fast-check';
import { agents } from '../../activities/agents';
import { classifyModelError } from '../../domain/model-errors';

fc.configureGlobal({ seed: 20_260_101, numRuns: 200 });

function read(agent, lines) {
  const reader = agents[agent].reader();
  return [...lines.flatMap((line) => reader.read(JSON.stringify(line))), ...reader.end()];
}

const resultOf = (agent, lines) => read(agent, lines).findLast(({ type }) => type === 'result');

const path = '/work/repo/src/a.ts';
const turn = (type, ...content) => ({ type, message: { content } });
const claudeResult = (fields) => ({ type: 'result', subtype: 'success', is_error: false, ...fields });
const item = (phase, fields) => ({ type: `item.${phase}`, item: fields });
const part = (type, fields = {}) => ({ type, sessionID: 'session', part: fields });
const step = (reason) =>
  part('step_finish', {
    reason,
    tokens: { input: 35, output: 4, reasoning: 1, cache: { read: 15, write: 0 } },
  });

const claudeSession = (editingTool, usage) => [
  { type: 'system', subtype: 'init', session_id: 'session', model: 'model' },
  turn('assistant', { type: 'thinking', thinking: 'Hmm' }),
  turn('assistant', { type: 'tool_use', id: '1', name: editingTool, input: { file_path: path } }),
  turn('user', { type: 'tool_result', tool_use_id: '1', content: 'Saved' }),
  turn('assistant', { type: 'tool_use', id: '2', name: 'shell', input: { command: 'false' } }),
  turn('user', {
    type: 'tool_result',
    tool_use_id: '2',
    is_error: true,
    content: [{ type: 'text', text: 'No' }],
  }),
  turn('assistant', { type: 'text', text: 'Done' }),
  claudeResult({ result: 'Done', usage: { ...usage, cache_read_input_tokens: 30, output_tokens: 10 } }),
];

const patch = { id: '1', type: 'file_change', changes: [{ path, kind: 'update' }] };
const command = { id: '2', type: 'command_execution', command: 'false', aggregated_output: 'No' };

/** The same work in each agent's words: it thinks, edits a file, runs a command that fails, and answers. */
const SESSIONS = {
  claude: claudeSession('Edit', { input_tokens: 50, cache_creation_input_tokens: 20 }),
  openclaude: claudeSession('Write', { input_tokens: 70 }),
  qwen: claudeSession('write_file', { input_tokens: 100 }),
  codex: [
    { type: 'thread.started', thread_id: 'session' },
    item('completed', { type: 'reasoning', text: 'Hmm' }),
    item('started', { ...patch, status: 'in_progress' }),
    item('completed', { ...patch, status: 'completed' }),
    item('started', { ...command, status: 'in_progress' }),
    item('completed', { ...command, status: 'failed' }),
    item('completed', { type: 'agent_message', text: 'Done' }),
    { type: 'turn.completed', usage: { input_tokens: 100, cached_input_tokens: 30, output_tokens: 10 } },
  ],
  opencode: [
    part('step_start'),
    part('reasoning', { text: 'Hmm' }),
    part('tool_use', {
      tool: 'edit',
      callID: '1',
      state: { status: 'completed', input: { filePath: path } },
    }),
    part('tool_use', {
      tool: 'bash',
      callID: '2',
      state: { status: 'completed', input: { command: 'false' }, output: 'No', metadata: { exit: 1 } },
    }),
    step('tool-calls'),
    part('step_start'),
    part('text', { text: 'Done' }),
    step('stop'),
  ],
  copilot: [
    { type: 'user.message', data: { content: 'The prompt' } },
    { type: 'assistant.reasoning', data: { content: 'Hmm' } },
    { type: 'assistant.message', data: { content: '' } },
    {
      type: 'tool.execution_start',
      data: { toolCallId: '1', toolName: 'apply_patch', arguments: 'A patch' },
    },
    {
      type: 'tool.execution_complete',
      data: { toolCallId: '1', success: true, fileEdits: [{ path, kind: 'edit' }] },
    },
    {
      type: 'tool.execution_start',
      data: { toolCallId: '2', toolName: 'bash', arguments: { command: 'false' } },
    },
    {
      type: 'tool.execution_complete',
      data: { toolCallId: '2', success: true, shellExecution: { exitCode: 1 }, result: { content: 'No' } },
    },
    { type: 'assistant.message_delta', data: { deltaContent: 'Do' } },
    { type: 'assistant.message', data: { content: 'Done' } },
    { type: 'result', sessionId: 'session', exitCode: 0 },
  ],
  gemini: [
    { type: 'init', session_id: 'session', model: 'model' },
    { type: 'message', role: 'user', content: 'The prompt' },
    { type: 'tool_use', tool_id: '1', tool_name: 'replace', parameters: { file_path: path } },
    { type: 'tool_result', tool_id: '1', status: 'success' },
    { type: 'tool_use', tool_id: '2', tool_name: 'run_shell_command', parameters: { command: 'false' } },
    { type: 'tool_result', tool_id: '2', status: 'error', error: { message: 'No' } },
    { type: 'message', role: 'assistant', content: 'Do' },
    { type: 'message', role: 'assistant', content: 'ne' },
    { type: 'result', status: 'success', stats: { total_tokens: 110, input_tokens: 100, cached: 30 } },
  ],
};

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

  test('survives any value in any field', () => {
    fc.assert(
      fc.property(fc.nat(), fc.jsonValue(), (place, junk) => {
        let field = 0;
        const json = JSON.stringify(SESSIONS[agent], (key, value) =>
          key && field++ === place % 70 ? junk : value,
        );
        const lines = JSON.parse(json);

        for (const { text } of read(agent, lines)) expect(typeof text).toBe('string');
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
