// The install's collector, as OpenTelemetry's standard variables describe it.
import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { invalid, validate } from '../domain/common/refusal';
import { BaseUrl } from '../domain/common/shapes';
import { type CollectorAccess, TraceUrl, withTracesPath } from '../domain/trace/collector';
import { parseHeaders, parsePairs } from '../domain/trace/headers';

const Protocol = z.enum(
  ['http/protobuf', 'http/json'],
  'must be http/protobuf or http/json. Runtree does not send over gRPC, and a collector usually takes HTTP on port 4318',
);
const Compression = z.enum(['gzip', 'none'], 'must be gzip or none');
const Timeout = z.coerce.number('must be a number of milliseconds').int().min(0).max(600_000);

export interface CollectorSettings {
  endpoint: string;
  traceUrl: string | null;
  access: CollectorAccess;
}

/** Undefined if the variables name no collector, or turn traces off. Refuses one that cannot be used. */
export function readOtelSettings(environment: NodeJS.ProcessEnv): CollectorSettings | undefined {
  const given = (name: string): string => environment[name]?.trim() ?? '';
  const read = <Value>(name: string, schema: z.ZodType<Value>): Value | undefined =>
    given(name) ? validate(schema, given(name), name) : undefined;
  /** The variable for traces outranks the one for all signals. */
  const otlp = (setting: string): string =>
    `OTEL_EXPORTER_OTLP_${given(`OTEL_EXPORTER_OTLP_TRACES_${setting}`) ? 'TRACES_' : ''}${setting}`;
  const file = (name: string): string | undefined => (given(name) ? readPem(name, given(name)) : undefined);

  const isOff =
    given('OTEL_SDK_DISABLED').toLowerCase() === 'true' ||
    !/^$|\botlp\b/i.test(given('OTEL_TRACES_EXPORTER'));
  const endpoint = isOff ? undefined : read(otlp('ENDPOINT'), BaseUrl);
  if (!endpoint) return undefined;

  const tls = {
    ca: file(otlp('CERTIFICATE')),
    cert: file(otlp('CLIENT_CERTIFICATE')),
    key: file(otlp('CLIENT_KEY')),
  };
  if (!tls.cert !== !tls.key) {
    throw invalid(otlp('CLIENT_KEY'), `and ${otlp('CLIENT_CERTIFICATE')} go together`);
  }
  const serviceName = given('OTEL_SERVICE_NAME');
  return {
    endpoint: given('OTEL_EXPORTER_OTLP_TRACES_ENDPOINT') ? endpoint : withTracesPath(endpoint),
    traceUrl: read('RUNTREE_TRACE_URL', TraceUrl) ?? null,
    access: {
      headers: parseHeaders(given(otlp('HEADERS')), otlp('HEADERS')),
      isJson: read(otlp('PROTOCOL'), Protocol) === 'http/json',
      isGzip: read(otlp('COMPRESSION'), Compression) === 'gzip',
      timeoutMs: read(otlp('TIMEOUT'), Timeout) || undefined,
      tls: (tls.ca ?? tls.cert) ? tls : undefined,
      resource: {
        ...Object.fromEntries(parsePairs(given('OTEL_RESOURCE_ATTRIBUTES'))),
        ...(serviceName && { 'service.name': serviceName }),
      },
    },
  };
}

function readPem(variable: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    // The error's own text would quote the value, which may be a key that was given in place of its path.
    throw invalid(
      variable,
      `must name a file that can be read (${(error as NodeJS.ErrnoException).code ?? ''})`,
    );
  }
}
