import { z } from 'zod';
import { Timestamp } from '../common/shapes';
import { storableJson } from '../common/json';
import type { Redact } from '../secret/redaction';
import { KB, storable } from '../common/text';

/** In order: each level adds its types to those before it. */
const TYPES_BY_VERBOSITY = {
  quiet: ['status', 'result', 'error', 'notice', 'question', 'user_message'],
  normal: ['output', 'message', 'tool_call', 'file_change', 'retry', 'changes', 'node'],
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
export interface EventDraft extends Pick<RunEvent, 'type' | 'text'>, Partial<Pick<RunEvent, 'at' | 'data'>> {
  /** The texts of the events that follow, and are otherwise the same. A busy log is far cheaper in this form. */
  more?: string[];
}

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

/** Makes untrusted output fit to keep: no secrets, nothing that Postgres refuses, nothing huge. */
export function sanitize(event: EventDraft, redact: Redact): EventDraft {
  // Redacting comes first, since a cut could leave half of a secret behind.
  const clean = (text: string): string => cut(redact(text));
  // The verdict depends on the codes in these two, and a secret that equals a code must not change it.
  const hasCodes = event.type === 'exit' || event.type === 'result';
  const data = storableJson(event.data ?? {}, hasCodes ? cut : clean, () => CUT_MARKER) as RunEvent['data'];
  // These are no codes: they quote the agent, or what a hook or a tool printed.
  for (const key of ['refusal', 'question']) {
    if (event.data?.[key]) data[key] = storableJson(event.data[key], clean, () => CUT_MARKER);
  }
  const more = event.more && redactLines(event.more, redact).map((line) => storable(cut(line)));
  return { ...event, text: storable(clean(event.text)), data, ...(more && { more }) };
}

/** Each search has a fixed cost, so one search through all the lines says whether any needs its own. */
function redactLines(lines: string[], redact: Redact): string[] {
  const all = lines.join('\n');
  return redact(all) === all ? lines : lines.map((line) => redact(line));
}

function cut(text: string): string {
  return text.length > MAX_EVENT_TEXT ? text.slice(0, MAX_EVENT_TEXT) + CUT_MARKER : text;
}
