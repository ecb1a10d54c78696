// A span's ids follow from its run's, so a span that is sent again is the same span.
import { hash } from 'node:crypto';

export type Attributes = Record<string, string | number | boolean | null | undefined>;

export interface SpanIds {
  traceId: string;
  spanId: string;
}

export interface Span extends SpanIds {
  parentSpanId?: string;
  name: string;
  /** A call to another service. */
  isClient?: boolean;
  startMs: number;
  endMs: number;
  /** A code, and never an error's text. */
  errorType?: string;
  /** Those without a value are not sent. */
  attributes: Attributes;
  links?: SpanIds[];
}

export interface RunIds {
  id: string;
  rootRunId: string;
}

const SPAN_ID_LENGTH = 16;

export function idsOfRun({ id, rootRunId }: RunIds): SpanIds {
  return { traceId: rootRunId.replaceAll('-', ''), spanId: id.replaceAll('-', '').slice(-SPAN_ID_LENGTH) };
}

/** For a span below a run's own, by the event of its log that it comes from. */
export function idsInRun(run: RunIds, seq: number): SpanIds & { parentSpanId: string } {
  const { traceId, spanId: parentSpanId } = idsOfRun(run);
  return { traceId, parentSpanId, spanId: hash('sha256', `${run.id}:${seq}`).slice(0, SPAN_ID_LENGTH) };
}

/** A model or an agent may put a sentence where a name belongs. Only what looks like a name, such as `opus[1m]`, is sent. */
export function ifName(text: string | null | undefined): string | undefined {
  return text && /^(?!.*:\/\/)[\w.:/@-]{1,160}(\[\w{1,8}\])?$/.test(text) ? text : undefined;
}

export function spanName(...words: (string | undefined)[]): string {
  return words.filter(Boolean).join(' ');
}

/** A trace of its own, which shows that a collector takes spans. */
export function testSpan(id: string, nowMs: number): Span {
  return {
    ...idsOfRun({ id, rootRunId: id }),
    name: 'test',
    startMs: nowMs,
    endMs: nowMs + 1,
    attributes: {},
  };
}
