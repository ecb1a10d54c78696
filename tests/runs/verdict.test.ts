import { agents } from '../../activities/agents';
import { DEFAULT_LIMITS } from '../../domain/sandbox/limits';
import { judge } from '../../domain/run/verdict';

const NO_TOKENS = { input_tokens: 0, output_tokens: 0 };

/** The failure code of a run whose last line is this result. */
function verdictOn(fields, exitCode = 0) {
  const usage = { input_tokens: 10, output_tokens: 5 };
  const line = JSON.stringify({
    type: 'result',
    subtype: 'success',
    is_error: false,
    result: 'Done',
    usage,
    ...fields,
  });
  const { text, data } = agents.claude
    .reader()
    .read(line)
    .find(({ type }) => type === 'result');
  const evidence = {
    exit: { exitCode, oomKilled: false },
    runnerExit: { reason: 'exited' },
    result: { ...data, text },
  };
  return judge({ spec: { agent: 'claude', limits: DEFAULT_LIMITS }, ...evidence })?.code ?? 'succeeded';
}

test.each([
  ['succeeded', {}],
  ['rate_limit', { is_error: true, result: 'API Error: Request rejected (429)' }],
  ['rate_limit', { is_error: true, result: "You've hit your limit" }],
  ['auth', { usage: NO_TOKENS, result: 'API Error: 401 Invalid key' }],
  ['auth', { usage: undefined, result: 'Failed to authenticate.' }],
  ['succeeded', { result: 'API Error: 401 Invalid key' }],
  ['succeeded', { usage: NO_TOKENS, result: 'The log says "API Error: 401".' }],
  ['provider_down', { is_error: true, api_error_status: 529, result: 'Busy' }],
  ['context_too_long', { is_error: true, api_error_status: 400, result: 'Prompt is too long' }],
  ['agent_error', { subtype: 'error_max_turns', result: undefined }],
])('with exit code 0, the verdict is %s for %j', (verdict, fields) => {
  expect(verdictOn(fields)).toBe(verdict);
});

test('a good result does not excuse a bad exit code', () => {
  expect(verdictOn({}, 1)).toBe('agent_error');
});
