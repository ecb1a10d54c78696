// Sends spans by OTLP over HTTP. OpenTelemetry's library encodes them. Its exporter is not used, since it adds the
// process's own OTEL_ headers to every request, which would hand the install's token to an organisation's collector.
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { HrTime, SpanContext } from '@opentelemetry/api';
import type { ReadableSpan } from '@opentelemetry/sdk-trace';
import { readRetryAfter } from '../domain/channel/notification';
import { messageOf } from '../domain/common/text';
import type { CollectorAccess } from '../domain/trace/collector';
import type { Span, SpanIds } from '../domain/trace/span';
import { VERSION } from '../server/settings';
import { fetchFor, SEND_TIMEOUT_MS, SendError } from './chat/network';

export type OtlpEndpoint = CollectorAccess & { url: string; mayReachPrivate: boolean };

/** The spans that a collector has refused for good, out of a request that it took. */
export interface Rejection {
  spans: number;
  reason: string;
}

/** The collector has called the request invalid. */
export class BadRequest extends SendError {}

const GRPC_PORT = '4317';

const CAUSES: Partial<Record<number, string>> = {
  401: 'It refuses the credentials in the headers, which may have expired',
  403: 'The credentials in the headers may not send traces',
  404: 'It takes no traces at this path',
  405: 'It takes no traces at this path',
  413: 'Let it take requests of 1 MB',
  415: 'It does not take OTLP over HTTP in this encoding',
  429: 'It asks for fewer requests',
};

/** Makes one request, and throws a `SendError` unless the collector has taken it. */
export async function exportSpans(endpoint: OtlpEndpoint, spans: Span[]): Promise<Rejection | undefined> {
  const { JsonTraceSerializer, ProtobufTraceSerializer } = await import('@opentelemetry/otlp-transformer');
  const serializer = endpoint.isJson ? JsonTraceSerializer : ProtobufTraceSerializer;
  const request = serializer.serializeRequest(await toReadable(spans, endpoint.resource)) as Uint8Array;
  const { type, body } = await post(endpoint, request);
  // A proxy's sign-in page answers 200 too, and so does a tracing service's web UI.
  if (type.includes('html')) {
    throw new SendError('The endpoint answered with a web page, and not as a collector');
  }

  try {
    const reader = type.includes('json') ? JsonTraceSerializer : ProtobufTraceSerializer;
    const { rejectedSpans, errorMessage } = reader.deserializeResponse(body).partialSuccess ?? {};
    // JSON has the count as text.
    const count = Math.min(Number.parseInt(String(rejectedSpans)), spans.length);
    return count > 0 ? { spans: count, reason: errorMessage || 'It gave no reason' } : undefined;
  } catch {
    // Some services answer a plain "OK".
    return undefined;
  }
}

async function post(
  endpoint: OtlpEndpoint,
  request: Uint8Array,
): Promise<{ type: string; body: Uint8Array }> {
  const { url, isJson, isGzip, timeoutMs = SEND_TIMEOUT_MS } = endpoint;
  const unreachable = (error: unknown): never => {
    const advice =
      new URL(url).port === GRPC_PORT ? '. That port is usually for gRPC, and 4318 for HTTP' : '';
    throw new SendError(`The collector could not be reached: ${messageOf(error)}${advice}`);
  };
  const response = await fetchFor(endpoint, AbortSignal.timeout(timeoutMs))(url, {
    method: 'POST',
    headers: {
      'user-agent': 'Runtree',
      ...endpoint.headers,
      'content-type': isJson ? 'application/json' : 'application/x-protobuf',
      ...(isGzip && { 'content-encoding': 'gzip' }),
    },
    body: isGzip ? await promisify(gzip)(request) : request,
  }).catch(unreachable);
  const body = new Uint8Array(await response.arrayBuffer().catch(unreachable));
  const { ok, status, headers } = response;
  if (ok) return { type: headers.get('content-type') ?? '', body };

  // The answer's own text is left out, since it may repeat a header.
  const cause = status < 400 ? 'Runtree follows no redirect' : CAUSES[status];
  const message = `The collector answered ${status}${cause ? `. ${cause}` : ''}`;
  if (status === 400) throw new BadRequest(message);
  throw new SendError(message, { retryAfterMs: readRetryAfter(headers.get('retry-after'), Date.now()) });
}

async function toReadable(spans: Span[], given: CollectorAccess['resource']): Promise<ReadableSpan[]> {
  const { SpanKind, SpanStatusCode, TraceFlags } = await import('@opentelemetry/api');
  const { resourceFromAttributes } = await import('@opentelemetry/resources');
  const resource = resourceFromAttributes({
    'service.name': 'runtree',
    'service.version': VERSION,
    ...given,
  });
  const instrumentationScope = { name: 'runtree', version: VERSION };
  const contextOf = ({ traceId, spanId }: SpanIds): SpanContext => ({
    traceId,
    spanId,
    traceFlags: TraceFlags.SAMPLED,
  });

  return spans.map((span) => {
    const { traceId, parentSpanId, errorType, startMs, links = [] } = span;
    const endMs = Math.max(span.endMs, startMs);
    const attributes = Object.entries({ ...span.attributes, 'error.type': errorType });
    return {
      name: span.name,
      kind: span.isClient ? SpanKind.CLIENT : SpanKind.INTERNAL,
      spanContext: () => contextOf(span),
      parentSpanContext: parentSpanId ? contextOf({ traceId, spanId: parentSpanId }) : undefined,
      startTime: hrTime(startMs),
      endTime: hrTime(endMs),
      duration: hrTime(endMs - startMs),
      ended: true,
      status: errorType ? { code: SpanStatusCode.ERROR, message: errorType } : { code: SpanStatusCode.UNSET },
      attributes: Object.fromEntries(attributes.filter(([, value]) => (value ?? null) !== null)),
      links: links.map((link) => ({ context: contextOf(link) })),
      events: [],
      resource,
      instrumentationScope,
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    };
  });
}

function hrTime(ms: number): HrTime {
  return [Math.floor(ms / 1000), (ms % 1000) * 1e6];
}
