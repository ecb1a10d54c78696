import { z } from 'zod';
import { Timestamp } from './common';
import type { Redact } from './redaction';
import { KB, storable } from './text';

/** In order: each level adds its types to those before it. */
const TYPES_BY_VERBOSITY = {
  quiet: ['status', 'result', 'error', 'notice'],
  normal: ['output', 'message', 'tool_call', 'retry', 'changes'],
  verbose: ['reasoning', 'tool_result', 'usage', 'exit'],
  debug: ['lifecycle', 'debug'],
} as const;

export const Verbosity = z.enum(['quiet', 'normal', 'verbose', 'debug']);
export type Verbosity = z.infer<typeof Verbosity>;

export const EventType = z.enum(Object.values(TYPES_BY_VERBOSITY).flat());
export type EventType = z.infer<typeof EventType>;

export function typesShownAt(verbosity: Verbosity): EventType[] {
  const levels = Verbosity.options.slice(0, Verbosity.options.indexOf(verbosity) + 1);
  return levels.flatMap((level) => TYPES_BY_VERBOSITY[level]);
}

export const RunEvent = z
  .object({
    seq: z.int().describe('Counts from 1 within a run, without gaps'),
    at: Timestamp,
    type: EventType,
    text: z.string(),
    data: z.record(z.string(), z.unknown()),
  })
  .meta({ id: 'Event' });
export type RunEvent = z.infer<typeof RunEvent>;

/** An event before the store has given it its place. */
export type EventDraft = Pick<RunEvent, 'type' | 'text'> & Partial<Pick<RunEvent, 'at' | 'data'>>;

export const Seq = z.coerce.number().pipe(z.int32().min(0));

export const EventStreamQuery = z.strictObject({
  after: Seq.default(0).describe('The seq of the last event already read'),
  verbosity: Verbosity.default('debug'),
});

export const EventQuery = EventStreamQuery.extend({
  limit: z.coerce.number().int().min(1).max(10_000).default(500),
  cursor: Seq.optional().describe('The same as after'),
});
export type EventQuery = z.infer<typeof EventQuery>;

export const MAX_EVENT_TEXT = 64 * KB;
export const CUT_MARKER = '… [cut]';
const MAX_DATA_DEPTH = 32;

/** Makes untrusted output fit to keep: no secrets, nothing that Postgres refuses, nothing huge. */
export function sanitize(event: EventDraft, redact: Redact): EventDraft {
  // Redacting comes first, since a cut could leave half of a secret behind.
  const cleanText = (text: string): string => storable(cut(redact(text)));
  const cleanObject = (object: object, depth: number): Record<string, unknown> =>
    Object.fromEntries(
      Object.entries(object).map(([key, value]) => [cleanText(key), clean(value, depth + 1)]),
    );
  const clean = (value: unknown, depth: number): unknown => {
    if (typeof value === 'string') return cleanText(value);
    if (typeof value !== 'object' || value === null) return value;
    if (depth > MAX_DATA_DEPTH) return CUT_MARKER;
    return Array.isArray(value) ? value.map((item) => clean(item, depth + 1)) : cleanObject(value, depth);
  };
  return { ...event, text: cleanText(event.text), data: cleanObject(event.data ?? {}, 0) };
}

function cut(text: string): string {
  return text.length > MAX_EVENT_TEXT ? text.slice(0, MAX_EVENT_TEXT) + CUT_MARKER : text;
}
