import * as conventions from '@opentelemetry/semantic-conventions/incubating';
import { CollectorInput, tracesEndpoint } from '../../domain/trace/collector';
import { parseHeaders } from '../../domain/trace/headers';
import { LogSpans } from '../../domain/trace/log-spans';
import { spanOfRun } from '../../domain/trace/run-span';
import { readOtelSettings } from '../../server/otel-settings';

const START = Date.parse('2030-01-01T00:00:00Z');
const at = (seconds) => new Date(START + seconds * 1000);
const RUN = {
  id: '11111111-2222-4333-8444-555555555555',
  rootRunId: 'aaaaaaaa-bbbb-4ccc-8ddd-eeeeeeeeeeee',
  parentRunId: null,
  kind: 'agent',
  type: 'sandbox',
  agent: 'claude',
  status: 'succeeded',
  createdAt: at(0),
  finishedAt: at(100),
};

const spanOf = (fields) => spanOfRun({ ...RUN, ...fields }, 'https://runtree.example.com');
const timed = ({ name, startMs, endMs, errorType }) =>
  `${name} ${(startMs - START) / 1000}-${(endMs - START) / 1000} ${errorType ?? ''}`.trim();

function spansOf(events, fields = {}) {
  const log = new LogSpans({ ...RUN, ...fields });
  return events.flatMap(([seconds, type, data], index) =>
    log.read({ seq: index + 1, at: at(seconds), type, data }),
  );
}

describe('spans', () => {
  test.each([
    [{}, 'invoke_agent claude'],
    [{ nodeId: 'review' }, 'invoke_agent review'],
    [{ agent: 'command', nodeId: 'build' }, 'command build'],
    [{ agent: 'command', kind: 'gate', nodeId: 'test' }, 'gate test'],
    [{ agent: null, type: 'workflow', workflow: 'ship' }, 'invoke_workflow ship'],
    [{ agent: null, type: 'batch' }, 'batch'],
    [{ agent: null, type: 'workflow', isInBatch: true, nodeId: 'words-of-the-prompt' }, 'workflow item'],
    [
      { agent: null, type: 'combine', isInBatch: true, nodeId: '_needs.words-of-the-prompt' },
      'combine needs',
    ],
    [{ agent: null, type: 'landing', isInBatch: true, nodeId: '_landing' }, 'landing'],
  ])('a run with %j is named %s', (fields, name) => {
    expect(spanOf(fields).name).toBe(name);
    expect(JSON.stringify(spanOf(fields))).not.toContain('prompt');
  });

  test('only a failure is an error, and a successor links to the run before it', () => {
    expect(spanOf({ status: 'failed', failureCode: 'timeout' }).errorType).toBe('timeout');
    expect(spanOf({ status: 'cancelled' }).errorType).toBeUndefined();
    expect(spanOf({ predecessor: RUN }).links).toEqual([
      { traceId: 'aaaaaaaabbbb4ccc8dddeeeeeeeeeeee', spanId: '8444555555555555' },
    ]);
  });

  test("a model's name keeps the size of its context", () => {
    expect(spanOf({ model: 'opus[1m]' }).attributes['gen_ai.request.model']).toBe('opus[1m]');
  });

  test("a run's address has no credentials", () => {
    const { attributes } = spanOfRun(RUN, 'https://user:password@example.com/runtree');
    expect(attributes['runtree.run.url']).toBe(`https://example.com/runtree/runs/${RUN.id}`);
  });

  test('each wait of each turn is a span, and a tool call ends with its result or its turn', () => {
    const spans = spansOf([
      [0, 'status', { status: 'queued' }],
      [5, 'status', { status: 'running' }],
      [6, 'tool_call', { id: 'a', name: 'Read' }],
      [7, 'tool_call', { id: 'b', name: 'Bash' }],
      [8, 'tool_result', { id: 'b', isError: true }],
      [9, 'tool_result', { id: 'a', isError: false }],
      [10, 'tool_call', { id: 'c', name: 'Edit' }],
      [11, 'status', { status: 'waiting' }],
      [80, 'status', { status: 'queued' }],
      [90, 'status', { status: 'cancelled' }],
    ]);
    expect(spans.map(timed)).toEqual([
      'queued 0-5',
      'execute_tool Bash 7-8 tool_error',
      'execute_tool Read 6-9',
      'execute_tool Edit 10-11 no_result',
      'waiting 11-80',
      'queued 80-90',
    ]);
    expect(new Set(spans.map(({ spanId }) => spanId)).size).toBe(6);
    expect(spans[1].attributes).toMatchObject({ 'gen_ai.tool.name': 'Bash', 'gen_ai.tool.call.id': 'b' });
  });

  test("what a sandbox calls a name or a time cannot carry text, or leave the run's span", () => {
    const spans = spansOf([
      [-1e9, 'tool_call', { id: 'a prompt', name: 'the prompt, in words' }],
      [1e9, 'tool_result', { id: 'a prompt' }],
      [1, 'model_call', { model: 'https://user:password@host', responseModel: '[redacted:KEY]' }],
    ]);
    expect(spans.map(timed)).toEqual(['execute_tool 0-100', 'chat 1-1']);
    expect(JSON.stringify(spans)).not.toMatch(/prompt|password|KEY/);
  });

  test('tool calls that never end are given up, so that they fill no memory', () => {
    const calls = Array.from({ length: 1000 }, (_, id) => [1, 'tool_call', { id: `${id}`, name: 'Bash' }]);
    expect(spansOf(calls)).toHaveLength(800);
  });

  test.each([
    [{}, {}, 'chat', 'anthropic'],
    [{}, { cloud: 'bedrock' }, 'chat', 'aws.bedrock'],
    [{}, { cloud: 'vertex' }, 'chat', 'gcp.vertex_ai'],
    [{ agent: 'codex' }, { cloud: 'azure' }, 'chat', 'azure.ai.openai'],
    [{ agent: 'opencode', provider: 'openai' }, {}, 'chat', 'openai'],
    [{ agent: 'gemini' }, {}, 'generate_content', 'gcp.gemini'],
  ])('a call of %j with %j is %s at %s', (run, call, operation, provider) => {
    const [{ attributes }] = spansOf([[1, 'model_call', { model: 'm', ...call }]], run);
    expect(attributes).toMatchObject({
      'gen_ai.operation.name': operation,
      'gen_ai.provider.name': provider,
    });
    expect(Object.values(conventions)).toEqual(expect.arrayContaining([operation, provider]));
  });

  test("every attribute that is not Runtree's own is one of OpenTelemetry's", () => {
    const spans = [
      spanOf({}),
      spanOf({ type: 'workflow', workflow: 'ship' }),
      ...spansOf([
        [1, 'model_call', { model: 'm' }],
        [2, 'tool_call', { id: 'a', name: 'Bash' }],
        [3, 'tool_result', { id: 'a' }],
      ]),
    ];
    const names = new Set(spans.flatMap(({ attributes }) => Object.keys(attributes)));
    // The library lacks the names that came after the GenAI conventions moved to semantic-conventions-genai.
    const known = new Set([...Object.values(conventions), 'gen_ai.usage.cache_write.input_tokens']);
    expect([...names].filter((name) => !name.startsWith('runtree.') && !known.has(name))).toEqual([]);
  });
});

describe('settings', () => {
  test.each([
    'Authorization: Basic YTpi==\nx-team: a, b=c',
    '\uFEFF# From the vault\r\n  Authorization : Basic YTpi==  \r\n\r\nx-team:a, b=c\r\n',
    'Authorization=Basic%20YTpi==, x-team=a%2C b=c,',
  ])('headers are read from %j', (text) => {
    expect(parseHeaders(text, 'headers')).toEqual({ Authorization: 'Basic YTpi==', 'x-team': 'a, b=c' });
  });

  test.each(['Bearer hunter2', 'hunter2', 'hunter2==', 'a: b\nc: hunter2é', 'Host: hunter2'])(
    'the header %j is refused, and not quoted',
    (text) => {
      expect(() => parseHeaders(text, 'headers')).toThrow(/^headers: header \d (?!.*hunter2)/);
    },
  );

  test.each([
    ['http://collector:4318/', 'http://collector:4318/v1/traces'],
    ['https://example.com/otlp', 'https://example.com/otlp/v1/traces'],
    ['https://example.com/v1/traces', 'https://example.com/v1/traces'],
    ['https://traces.example.com/v2/trace/otlp', 'https://traces.example.com/v2/trace/otlp'],
  ])('spans for %s go to %s', (given, endpoint) => expect(tracesEndpoint(given)).toBe(endpoint));

  test.each([
    { endpoint: 'https://user:password@example.com' },
    { endpoint: 'https://example.com?key=1' },
    { endpoint: 'grpc://example.com' },
    { traceUrl: 'https://example.com/trace' },
    { traceUrl: 'javascript:alert({traceId})' },
    { traceUrl: 'https://user:password@example.com/{traceId}' },
    { headers: { a: 'b\r\nHost: elsewhere' } },
  ])('%j is refused', (fields) => {
    const valid = { endpoint: 'https://example.com', traceUrl: 'https://example.com/explore?q={traceId}' };
    expect(CollectorInput.safeParse(valid).success).toBe(true);
    expect(CollectorInput.safeParse({ ...valid, ...fields }).success).toBe(false);
  });

  const ENDPOINT = { OTEL_EXPORTER_OTLP_ENDPOINT: 'http://collector:4318/' };

  test('the variables for traces outrank those for all signals', () => {
    const all = { ...ENDPOINT, OTEL_EXPORTER_OTLP_HEADERS: 'a=1', OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json' };
    expect(readOtelSettings(all)).toMatchObject({
      endpoint: 'http://collector:4318/v1/traces',
      access: { headers: { a: '1' }, isJson: true },
    });
    const { endpoint, access } = readOtelSettings({
      ...all,
      OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
      OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: 'http/protobuf',
      OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'http://other/ingest',
      OTEL_EXPORTER_OTLP_TRACES_HEADERS: 'b=2',
    });
    expect([endpoint, access.headers, access.isJson]).toEqual(['http://other/ingest', { b: '2' }, false]);
  });

  test.each([
    { OTEL_EXPORTER_OTLP_ENDPOINT: '' },
    { OTEL_SDK_DISABLED: 'TRUE' },
    { OTEL_TRACES_EXPORTER: 'none' },
  ])('%j turns traces off', (off) => expect(readOtelSettings({ ...ENDPOINT, ...off })).toBeUndefined());

  test.each([
    ['OTEL_EXPORTER_OTLP_PROTOCOL', 'grpc', 'does not send over gRPC'],
    ['OTEL_EXPORTER_OTLP_ENDPOINT', 'collector:4317', 'must be an http(s) URL'],
    ['OTEL_EXPORTER_OTLP_TIMEOUT', '10s', 'must be a number of milliseconds'],
    ['OTEL_EXPORTER_OTLP_CERTIFICATE', '/no/such/file', 'must name a file that can be read'],
  ])('%s=%s is refused by name', (name, value, message) => {
    const read = () => readOtelSettings({ ...ENDPOINT, [name]: value });
    expect(read).toThrow(`${name}: `);
    expect(read).toThrow(message);
  });
});
