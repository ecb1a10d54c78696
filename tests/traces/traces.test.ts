import { randomUUID } from 'node:crypto';
import { flatten } from '../../domain/run/tree';
import { openDatabase } from '../../store/database';
import { pruneLogs } from '../../store/retention';
import { CALL_USD, SONNET } from '../support/claude';
import { bash, refusal, say, scriptedModel } from '../support/model';
import { sharedStack } from '../support/stack';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';
import { collectorPath, endStoredRuns, fakeCollector, stands } from './collector';

let stack, api, path, collector;
beforeEach(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
  path = await collectorPath(api);
  collector = await fakeCollector();
  await api.post(path, collector.settings());
});
afterEach(async () => {
  await api.send('DELETE', path);
  await collector[Symbol.asyncDispose]();
});

test("a workflow's tree is one trace, with its model calls and none of its texts", async () => {
  const MARK = 'planted';
  const secret = `${MARK}-${randomUUID()}`;
  await api.post('/secrets', { name: 'DEPLOY', value: secret });
  let hasFailed = false;
  const failOnce = (request) =>
    hasFailed
      ? bash(`echo ${MARK}-command; sleep 0.3; touch ${MARK}.txt`)(request)
      : ((hasFailed = true), refusal(529, `${MARK} overload`));
  await using model = await scriptedModel(api, [failOnce, say(`${MARK} answer`)]);
  const run = await startWorkflow(
    api,
    `
  fix: { kind: agent, agent: claude, model: ${SONNET.model}, prompt: ${MARK} prompt, next: approve }
  approve: { kind: human, message: ${MARK} question, next: { approve: test, reject: done } }
  test: { kind: gate, run: 'echo ${MARK} $KEY; exit 3', env: { KEY: { secret: DEPLOY } }, next: done }
  done: { kind: end }`,
    { title: `${MARK} title` },
  );
  await run.decide('approve', 'approve', `${MARK} comment`);
  await run.finished();
  const spans = await collector.traceOf(run);
  const tree = await run.tree();
  const named = (name) => spans.find((span) => span.name === name);

  for (const { id, parentRunId, createdAt, finishedAt, status } of flatten(tree)) {
    const ids = await api.get(`/runs/${id}/trace`);
    expect(spans.filter(({ spanId }) => spanId === ids.spanId)).toMatchObject([
      {
        traceId: ids.traceId,
        parentSpanId: parentRunId ? (await api.get(`/runs/${parentRunId}/trace`)).spanId : undefined,
        start: Date.parse(createdAt),
        end: Date.parse(finishedAt),
        attributes: { 'runtree.run.id': id, 'runtree.run.status': status, 'runtree.project': 'shop' },
        resource: { 'service.name': 'runtree' },
      },
    ]);
  }
  expect(named('human approve').attributes['runtree.run.outcome']).toBe('approve');
  expect(named('gate test')).toMatchObject({
    status: { code: 2 },
    attributes: { 'error.type': (await run.node('test')).failure.code, 'runtree.run.exit_code': 3 },
  });

  const agent = named('invoke_agent fix');
  const below = spans.filter(({ parentSpanId }) => parentSpanId === agent.spanId);
  const [queued, failed, first, tool, last] = below.sort((a, b) => a.start - b.start);
  const chat = `chat ${SONNET.model}`;
  expect(below.map(({ name }) => name)).toEqual(['queued', chat, chat, 'execute_tool Bash', chat]);
  expect(queued.end).toBeLessThan(failed.start);
  expect(failed).toMatchObject({ status: { code: 2 }, attributes: { 'http.response.status_code': 529 } });
  expect(first.end).toBeGreaterThan(first.start);
  expect(tool.end - tool.start).toBeGreaterThanOrEqual(300);
  expect(last).toMatchObject({ kind: 3, status: { code: 0 } });
  expect(last.attributes).toEqual({
    'gen_ai.operation.name': 'chat',
    'gen_ai.provider.name': 'anthropic',
    'gen_ai.request.model': SONNET.model,
    'gen_ai.response.model': SONNET.model,
    'gen_ai.usage.input_tokens': 1000,
    'gen_ai.usage.cache_read.input_tokens': 0,
    'gen_ai.usage.cache_write.input_tokens': 0,
    'gen_ai.usage.cache_creation.input_tokens': 0,
    'gen_ai.usage.output_tokens': 50,
    'runtree.call.cost_usd': expect.closeTo(CALL_USD, 6),
  });

  const stored = JSON.stringify([tree, await api.handle(await run.node('fix')).events()]);
  for (const text of ['title', 'prompt', 'question', 'comment', 'answer', 'overload']) {
    expect(stored).toContain(`${MARK} ${text}`);
  }
  const sent = Buffer.concat(collector.requests.map(({ body }) => body)).toString();
  for (const text of [MARK, model.key, model.url, tree.spec.repoUrl]) expect(sent).not.toContain(text);
});

test('an expired token and a collector that is down give their errors, and lose no span', async () => {
  const expired = collector.token;
  collector.token = randomUUID();
  const runs = await endStoredRuns(stack, api, 3);
  await stands(api, path, { pendingRuns: 3, lastError: expect.stringMatching(/401.*may have expired/) });

  const gone = await fakeCollector();
  await gone[Symbol.asyncDispose]();
  await api.post(path, gone.settings());
  await stands(api, path, { lastError: expect.stringMatching(/could not be reached.*ECONNREFUSED/) });

  await api.post(path, collector.settings());
  await stands(api, path, { pendingRuns: 0, lastError: null, lastSentAt: expect.any(String) });
  expect(runs.map((run) => collector.spansOf(run).length)).toEqual([1, 1, 1]);
  const kept = (await stack.dump()) + stack.logs + JSON.stringify(await api.get(path));
  for (const token of [expired, collector.token]) expect(kept).not.toContain(token);
});

test('of the runs that wait, a deleted one sends nothing, and a pruned one its own span', async () => {
  await api.post(path, { endpoint: collector.url, headers: {} });
  const call = { type: 'usage', data: { reportedBy: 'gateway', model: 'm' } };
  const [deleted, kept] = await endStoredRuns(stack, api, 2, [call]);
  const [pruned] = await endStoredRuns(stack, api, 1, [call], new Date('2000-01-01'));
  await api.send('DELETE', `/runs/${deleted.id}`);
  const db = openDatabase(stack.record.databaseUrl);
  await pruneLogs(db, new Date('2000-01-02'), 'Removed').finally(() => db.$disconnect());

  await api.post(path, collector.settings());
  await stands(api, path, { pendingRuns: 0 });
  expect([deleted, pruned, kept].map((run) => collector.spansOf(run).length)).toEqual([0, 1, 2]);
});

test('the job of an idle collector is left alone', async () => {
  const idle = await stack.newWorkspace();
  const idlePath = await collectorPath(idle);
  const { organisationId } = await idle.post(idlePath, collector.settings());
  const [run] = await endStoredRuns(stack, api, 1);
  await collector.traceOf(run);

  const isUnwritten = 'SELECT jobs.xmin = collectors.xmin AS is FROM jobs JOIN collectors USING (id)';
  expect(await stack.sql(`${isUnwritten} WHERE organisation_id = $1`, [organisationId])).toEqual([
    { is: true },
  ]);
  await idle.send('DELETE', idlePath);
});

test('many runs and a long log go in small requests, and go on where they were cut off', async () => {
  const events = Array.from({ length: 1200 }, (_, id) => [
    { type: 'tool_call', data: { id: `${id}`, name: 'Bash' } },
    { type: 'tool_result', data: { id: `${id - 1}`, isError: false } },
  ]).flat();
  const sizes = [];
  collector.answer = (spans) => (sizes.push(spans.length) === 2 ? { status: 503 } : undefined);
  const [long] = await endStoredRuns(stack, api, 1, [
    ...events,
    { type: 'status', data: { status: 'succeeded' } },
  ]);
  await endStoredRuns(stack, api, 300);

  await stands(api, path, { pendingRuns: 0 });
  expect(collector.spansOf(long)).toHaveLength(1201);
  expect(new Set(collector.spans.map(({ spanId }) => spanId)).size).toBe(1501);
  expect(collector.spans).toHaveLength(1501);
  expect(Math.max(...sizes)).toBe(512);

  // As when the worker of an engine that was given up on comes back with the gateway's journal.
  await stack.sql(
    `WITH run AS (UPDATE runs SET last_seq = last_seq + 1 WHERE id = $1 RETURNING id, last_seq)
     INSERT INTO events SELECT id, last_seq, now(), 'usage', '', '{"reportedBy": "gateway", "model": "late"}' FROM run`,
    [long.id],
  );
  await stands(api, path, { pendingRuns: 0 });
  expect(collector.spans.slice(1501)).toMatchObject([{ name: 'chat late' }]);
});

test('spans that are refused for good are counted, and hold up no others', async () => {
  collector.answer = () => ({ status: 400 });
  await endStoredRuns(stack, api, 2);
  await stands(api, path, { pendingRuns: 2, rejectedSpans: 0, lastError: 'The collector answered 400' });

  collector.answer = ([{ name }]) => (name === 'test' ? undefined : { status: 400 });
  await api.post(`${path}/test`);
  await stands(api, path, { pendingRuns: 0, rejectedSpans: 2, lastError: null });

  const errorMessage = `Too old for ${collector.token}`;
  collector.answer = () => ({ partialSuccess: { rejectedSpans: 1, errorMessage } });
  await endStoredRuns(stack, api, 2);
  await stands(api, path, {
    pendingRuns: 0,
    rejectedSpans: 3,
    lastRejection: 'Too old for [redacted:Authorization]',
  });
});

test.each([
  [{ headers: { 'content-type': 'text/html' } }, 'answered with a web page'],
  [{ status: 307, headers: { location: '/elsewhere' } }, 'follows no redirect'],
])('an answer of %j is no success', async (answer, error) => {
  collector.answer = () => answer;
  expect((await api.post(`${path}/test`)).error).toContain(error);
});

test("another organisation's traces stay away, and an owner cannot reach a private address", async () => {
  const owner = await stack.newWorkspace({ isInstallAdmin: false });
  const refused = await owner.send('POST', await collectorPath(owner), collector.settings());
  expect([refused.status, refused.body.detail]).toEqual([403, expect.stringContaining('private address')]);

  const other = await stack.newWorkspace();
  const [theirs] = await endStoredRuns(stack, other, 1);
  const [ours] = await endStoredRuns(stack, api, 1);
  await collector.traceOf(ours);
  expect(collector.spans).toHaveLength(1);
  expect(await other.get(`/runs/${theirs.id}/trace`)).toMatchObject({ isTraced: false, url: null });
});

test('stored headers stay with their server', async () => {
  await api.post(path, { endpoint: `${collector.url}/v1/traces` });
  expect(await api.post(`${path}/test`)).toMatchObject({ error: null });

  await using elsewhere = await fakeCollector();
  const moved = await api.send('POST', path, { endpoint: elsewhere.url });
  expect([moved.status, moved.body.detail]).toEqual([400, expect.stringContaining('must be given again')]);
  await stack.sql('UPDATE collectors SET endpoint = $1 WHERE endpoint = $2', [
    `${elsewhere.url}/v1/traces`,
    `${collector.url}/v1/traces`,
  ]);
  expect((await api.post(`${path}/test`)).error).toContain('Enter them again');
  expect(elsewhere.requests).toEqual([]);
});

test('the CLI sets, tests and removes a collector, and finds a trace', async () => {
  const cli = (args, input?) => stack.cli(['traces', ...args], { env: { RUNTREE_TOKEN: api.token }, input });
  const traceUrl = 'https://jaeger.example.com/trace/{traceId}';
  await cli(['set', collector.url, '--no-headers', '--trace-url', traceUrl]);
  expect(await cli(['test'])).toMatchObject({ code: 2, stderr: expect.stringContaining('answered 401') });
  expect((await cli([])).stdout).toMatch(/Error +The collector answered 401/);

  await cli(['set', collector.url, '--headers', '-'], `Authorization: Bearer ${collector.token}\r\n`);
  expect((await cli(['test'])).stdout).toContain(`/trace/${collector.spans[0].traceId}`);
  const [run] = await endStoredRuns(stack, api, 1);
  const [{ traceId }] = await collector.traceOf(run);
  expect((await cli(['find', run.id])).stdout).toBe(`https://jaeger.example.com/trace/${traceId}\n`);

  const [{ id }] = await stack.sql('SELECT id FROM collectors WHERE trace_url = $1', [traceUrl]);
  await cli(['remove']);
  expect(await api.get(path)).toEqual({ collector: null });
  await until(
    'its job to end',
    async () => (await stack.sql('SELECT FROM jobs WHERE id = $1', [id])).length === 0,
  );
});
