// A collector is a server that takes traces over OTLP. An organisation may have one, and so may the install.
import { z } from 'zod';
import { BaseUrl, Id, Timestamp, WebUrl } from '../common/shapes';
import { CollectorHeaders } from './headers';

const TRACE_ID = '{traceId}';

/** Not normalised, which would encode the braces. */
export const TraceUrl = z
  .string()
  .trim()
  .refine((url) => url.includes(TRACE_ID), `must have ${TRACE_ID} where a trace's id belongs`)
  .refine(
    (url) => WebUrl.safeParse(url).success && /^https?:\/\/[^/@\s]+\/\P{Cc}*$/iu.test(url),
    'must be an http(s) URL without credentials',
  );

export const CollectorInput = z
  .strictObject({
    endpoint: BaseUrl.describe('Of OTLP over HTTP. `/v1/traces` is added, unless the path has `trace` in it'),
    headers: CollectorHeaders.optional().describe('Stored sealed, and never shown. Left out, they stay'),
    traceUrl: TraceUrl.nullish().describe('Where people read a trace, with `{traceId}`. Left out, it stays'),
  })
  .meta({ id: 'CollectorInput' });
export type CollectorInput = z.infer<typeof CollectorInput>;

export const Collector = z
  .object({
    organisationId: Id.nullable().describe("Null for the install's, which the OTEL_ variables set"),
    endpoint: z.string().nullable().describe('Null while the variables cannot be used'),
    headerNames: z.array(z.string()),
    traceUrl: z.string().nullable(),
    pendingRuns: z.int().describe('Runs that have ended, and whose spans have yet to be sent'),
    lastSentAt: Timestamp.nullable(),
    lastError: z.string().nullable().describe('Why the last try failed. Null once one has worked'),
    rejectedSpans: z.int().describe('Spans that it has refused for good, which are not sent again'),
    lastRejection: z.string().nullable(),
  })
  .meta({ id: 'Collector' });
export type Collector = z.infer<typeof Collector>;

export const CollectorOrNone = z.object({ collector: Collector.nullable() });
export type CollectorOrNone = z.infer<typeof CollectorOrNone>;

export const CollectorTest = z
  .object({ error: z.string().nullable(), traceId: z.string(), url: z.string().nullable() })
  .meta({ id: 'CollectorTest' });
export type CollectorTest = z.infer<typeof CollectorTest>;

export const RunTrace = z
  .object({
    traceId: z.string().describe("The root run's id, without its dashes"),
    spanId: z.string(),
    isTraced: z.boolean().describe('Whether a collector gets, or has got, its spans'),
    url: z.string().nullable().describe('Where people read the trace, if a collector says so'),
  })
  .meta({ id: 'RunTrace' });
export type RunTrace = z.infer<typeof RunTrace>;

/** What is sealed: all that a request takes, beside the address. Only the install's collector has more than headers. */
export interface CollectorAccess {
  headers: Record<string, string>;
  isJson?: boolean;
  isGzip?: boolean;
  timeoutMs?: number;
  tls?: { ca?: string; cert?: string; key?: string };
  resource?: Record<string, string>;
}

export function withTracesPath(base: string): string {
  return `${base.replace(/\/+$/, '')}/v1/traces`;
}

/** Services give either a base or the whole address, and some have a path of their own for traces. */
export function tracesEndpoint(given: string): string {
  return /trace/i.test(new URL(given).pathname) ? given : withTracesPath(given);
}

export function linkToTrace(traceUrl: string | null | undefined, traceId: string): string | null {
  return traceUrl?.replaceAll(TRACE_ID, traceId) ?? null;
}
