import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { Client } from 'pg';
import { parse } from 'protobufjs';
import { until } from '../support/until';

/** The messages of OTLP's trace service, as far as these tests read them. */
const { root } = parse(`
  syntax = "proto3";
  message Request { repeated ResourceSpans resource_spans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; }
  message Resource { repeated KeyValue attributes = 1; }
  message ScopeSpans { repeated Span spans = 2; }
  message Span {
    bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 4; string name = 5; int32 kind = 6;
    fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8;
    repeated KeyValue attributes = 9; repeated Link links = 13; Status status = 15;
  }
  message Link { bytes trace_id = 1; bytes span_id = 2; }
  message Status { string message = 2; int32 code = 3; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message AnyValue {
    oneof value { string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4; }
  }
  message Response { PartialSuccess partial_success = 1; }
  message PartialSuccess { int64 rejected_spans = 1; string error_message = 2; }
`);
const [Request, Response] = ['Request', 'Response'].map((name) => root.lookupType(name));

const ENCODINGS = {
  'application/x-protobuf': {
    read: (bytes) => Request.toObject(Request.decode(bytes), { longs: String }),
    write: (answer) => Response.encode(Response.fromObject(answer)).finish(),
  },
  'application/json': { read: (bytes) => JSON.parse(bytes), write: JSON.stringify },
};

const hex = (id) => (typeof id === 'object' ? Buffer.from(id).toString('hex') : id);
const ms = (nanoseconds) => Number(BigInt(nanoseconds) / 1_000_000n);
const valueOf = (value) => ('intValue' in value ? Number(value.intValue) : Object.values(value)[0]);
const attributesOf = ({ attributes = [] }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, valueOf(value)]));

function spansIn({ resourceSpans = [] }) {
  return resourceSpans.flatMap(({ resource, scopeSpans }) =>
    scopeSpans
      .flatMap(({ spans }) => spans)
      .map((span) => ({
        name: span.name,
        kind: span.kind,
        traceId: hex(span.traceId),
        spanId: hex(span.spanId),
        parentSpanId: hex(span.parentSpanId),
        start: ms(span.startTimeUnixNano),
        end: ms(span.endTimeUnixNano),
        status: { code: 0, ...span.status },
        links: (span.links ?? []).map(({ traceId, spanId }) => ({
          traceId: hex(traceId),
          spanId: hex(spanId),
        })),
        attributes: attributesOf(span),
        resource: attributesOf(resource),
      })),
  );
}

const isValid = ({ traceId, spanId, name, start, end }) =>
  /^[0-9a-f]{32}$/.test(traceId) && /^[0-9a-f]{16}$/.test(spanId) && name && start > 0 && end >= start;

/**
 * An OTLP/HTTP receiver on loopback that takes only its own token. `answer` may reply to a valid request's spans
 * with a `status`, `headers` or `partialSuccess`, and is awaited.
 */
export async function fakeCollector(tls?) {
  const collector = {
    token: randomUUID(),
    answer: undefined,
    spans: [],
    /** Every request, with its body unzipped. */
    requests: [],
  };

  async function serve(request, response) {
    const { method, url, headers } = request;
    const sent = await buffer(request);
    const body = headers['content-encoding'] === 'gzip' ? gunzipSync(sent) : sent;
    collector.requests.push({ headers, body });
    const encoding = ENCODINGS[headers['content-type']];
    if (headers.authorization !== `Bearer ${collector.token}`) return response.writeHead(401).end();
    if (url !== '/v1/traces') return response.writeHead(404).end();
    if (method !== 'POST') return response.writeHead(405).end();
    if (!encoding) return response.writeHead(415).end();
    const spans = spansIn(encoding.read(body));
    if (!spans.every(isValid)) return response.writeHead(400).end();

    const { status = 200, headers: more, partialSuccess } = (await collector.answer?.(spans)) ?? {};
    if (status === 200 && !more) collector.spans.push(...spans);
    response.writeHead(status, { 'content-type': headers['content-type'], ...more });
    response.end(encoding.write({ partialSuccess }));
  }

  const server = tls ? https.createServer(tls, serve) : http.createServer(serve);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`;
  const spansOf = ({ id }) => collector.spans.filter(({ traceId }) => traceId === id.replaceAll('-', ''));

  return Object.assign(collector, {
    url,
    settings: () => ({ endpoint: url, headers: { Authorization: `Bearer ${collector.token}` } }),
    spansOf,
    /** The spans of a root run's trace, once its own has come. */
    async traceOf(run) {
      await until('the root span', () => spansOf(run).some(({ parentSpanId }) => !parentSpanId));
      return spansOf(run);
    },
    [Symbol.asyncDispose]: async () => server.close().closeAllConnections(),
  });
}

/** The path of the collector of the organisation that an API's workspace is in. */
export async function collectorPath(api) {
  return `/organisations/${(await api.get('/me')).workspace.organisationId}/collector`;
}

/** Waits until a collector's state has these fields. */
export function stands(api, path, fields) {
  return until(`the collector to have ${JSON.stringify(fields)}`, async () => {
    const { collector } = await api.get(path);
    expect(collector).toMatchObject(fields);
    return collector;
  });
}

/** Stores agents' runs that have ended, each with these events, and returns them. No container is needed. */
export async function endStoredRuns(stack, api, count, events = [], finishedAt = new Date()) {
  const task = await api.task('true');
  const client = new Client({ connectionString: stack.record.databaseUrl });
  await client.connect();
  try {
    // In one transaction, or the worker would start them.
    await client.query('BEGIN');
    const { rows: runs } = await client.query(
      `INSERT INTO runs (id, root_run_id, workspace_id, project_id, task_id, kind, executor, attempt, title, trigger_kind,
         trigger_context, trail, spec, last_seq, created_at)
       SELECT r.id, r.id, workspace_id, project_id, tasks.id, 'agent', 'agentRun', n, 'Stored', 'manual', '{}', '[]',
         '{"type": "sandbox", "agent": "claude"}', $3, now() - interval '3 days'
       FROM tasks, (SELECT gen_random_uuid() AS id, n FROM generate_series(1, $2::int) n) r WHERE tasks.id = $1
       RETURNING id`,
      [task.id, count, events.length],
    );
    const ids = runs.map(({ id }) => id);
    await client.query(
      `INSERT INTO events (run_id, seq, at, type, text, data)
       SELECT id, seq, now(), event ->> 'type', '', event -> 'data'
       FROM unnest($1::uuid[]) id, jsonb_array_elements($2) WITH ORDINALITY AS log (event, seq)`,
      [ids, JSON.stringify(events)],
    );
    await client.query("UPDATE runs SET status = 'succeeded', finished_at = $2 WHERE id = ANY ($1)", [
      ids,
      finishedAt,
    ]);
    await client.query('COMMIT');
    return runs;
  } finally {
    await client.end();
  }
}
