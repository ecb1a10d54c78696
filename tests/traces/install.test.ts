// The install's collector, which the standard variables set.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { startBatch } from '../support/batch';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { TEST_CERTIFICATE } from '../support/web-server';
import { collectorPath, endStoredRuns, fakeCollector, stands } from './collector';
import { realCollector } from './real-collector';

const KEY = join(process.env.TEST_FOLDER, 'tls.key');
let stack, collector, waiting;

beforeAll(async () => {
  const [cert, key] = [TEST_CERTIFICATE, KEY].map((path) => readFileSync(path));
  collector = await fakeCollector({ cert, key, ca: cert, requestCert: true });
  stack = await new Stack(randomUUID(), {
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
  }).up();
});
afterAll(async () => {
  await stack.destroy();
  await collector[Symbol.asyncDispose]();
});

test('variables that cannot be used stop no run, and its spans wait until they are mended', async () => {
  [waiting] = await endStoredRuns(stack, stack.admin, 1);
  const lastError = expect.stringMatching(/^OTEL_EXPORTER_OTLP_PROTOCOL: .* gRPC/);
  await stands(stack.admin, '/collector', { pendingRuns: 1, lastError });
  expect(await (await fetch(`${stack.admin.url}/metrics`)).text()).toContain(
    'runtree_traces_pending_runs 1\n',
  );

  await stack.cli(['down']);
  Object.assign(stack.settings, {
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip',
    OTEL_EXPORTER_OTLP_HEADERS: `Authorization=Bearer%20${collector.token},x-install=1`,
    OTEL_EXPORTER_OTLP_CERTIFICATE: TEST_CERTIFICATE,
    OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE: TEST_CERTIFICATE,
    OTEL_EXPORTER_OTLP_CLIENT_KEY: KEY,
    OTEL_SERVICE_NAME: 'agents',
    OTEL_RESOURCE_ATTRIBUTES: 'deployment.environment.name=test',
    RUNTREE_TRACE_URL: 'https://jaeger.example.com/trace/{traceId}',
  });
  await stack.up();

  const [{ traceId, resource }] = await collector.traceOf(waiting);
  expect(resource).toMatchObject({ 'service.name': 'agents', 'deployment.environment.name': 'test' });
  expect(collector.requests[0].headers).toMatchObject({
    'content-type': 'application/json',
    'content-encoding': 'gzip',
  });
  expect((await stack.admin.get(`/runs/${waiting.id}/trace`)).url).toBe(
    `https://jaeger.example.com/trace/${traceId}`,
  );
  expect((await stack.dump()) + stack.logs).not.toContain(collector.token);
});

test("an organisation's collector gets its traces too, and none of the install's headers", async () => {
  const api = await stack.newWorkspace();
  await using own = await fakeCollector();
  const path = await collectorPath(api);
  await api.post(path, own.settings());
  const [run] = await endStoredRuns(stack, api, 1);

  const [[ours], [theirs]] = [await own.traceOf(run), await collector.traceOf(run)];
  expect(ours).toEqual({
    ...theirs,
    resource: { 'service.name': 'runtree', 'service.version': expect.any(String) },
  });
  expect(own.requests[0].headers).not.toHaveProperty('x-install');
  await api.send('DELETE', path);
});

test('a collector that hangs holds up no run, and a worker that is killed loses no span', async () => {
  const held = [];
  collector.answer = (spans) => new Promise(() => held.push(...spans));
  const batch = await startBatch(stack.admin, [{ prompt: 'echo planted > planted.txt' }]);
  await batch.approval();
  await batch.cancel();
  await batch.finished();
  await until('a request', () => held.length > 0);
  await stack.crash('worker');
  collector.answer = undefined;

  await stands(stack.admin, '/collector', { pendingRuns: 0 });
  const spans = collector.spansOf(batch);
  const runs = await stack.admin.all(`/runs?rootRunId=${batch.id}`);
  expect(spans.flatMap(({ attributes }) => attributes['runtree.run.id'] ?? []).sort()).toEqual(
    runs.map(({ id }) => id).sort(),
  );
  expect(spans).toEqual(expect.arrayContaining(held));
  expect(runs.map(({ nodeId }) => nodeId)).toContainEqual(expect.stringContaining('planted'));
  expect(JSON.stringify(spans)).not.toContain('planted');
});

test('a real collector refuses a wrong token, and draws the trace once it has the right one', async () => {
  await using real = await realCollector();
  const api = await stack.newWorkspace();
  const path = await collectorPath(api);
  const setToken = (token) =>
    api.post(path, { endpoint: real.url, headers: { Authorization: `Bearer ${token}` } });
  await setToken('expired');
  const [run] = await endStoredRuns(stack, api, 1, [
    { type: 'usage', data: { reportedBy: 'gateway', model: 'claude-sonnet-4-6', inputTokens: 1234 } },
  ]);
  await stands(api, path, { pendingRuns: 1, lastError: expect.stringContaining('answered 401') });

  await setToken(real.token);
  await stands(api, path, { pendingRuns: 0, lastError: null, rejectedSpans: 0 });
  await real.shows(run.id.replaceAll('-', ''));
  await real.shows('invoke_agent claude');
  real.press('\r');
  await real.shows('chat claude-sonnet-4-6');
});
