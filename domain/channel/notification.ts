import { z } from 'zod';
import { Id, Timestamp } from '../common/shapes';
import type { Run } from '../run/run';
import type { Message } from './message';

const RunNews = z.enum(['approval_needed', 'run_failed', 'run_finished', 'budget_reached']);
export type RunNews = z.infer<typeof RunNews>;

export const ChannelEvent = z.enum([...RunNews.options, 'trigger_paused']);
export type ChannelEvent = z.infer<typeof ChannelEvent>;

export interface TriggerPaused {
  event: 'trigger_paused';
  trigger: { id: string; name: string };
  reason: string;
}

/** What a notification is about. A run is read only when the message is sent, so recording one costs little. */
export type Subject =
  | { event: RunNews; runId: string }
  | { event: 'question_asked'; runId: string; questionId: string }
  | TriggerPaused
  | { event: 'reply'; message: Message; toStranger?: boolean; onlyFor?: string }
  | { event: 'digest' }
  | { event: 'test' }
  | { event: 'setup' };

export const Notification = z
  .object({
    id: Id,
    event: z
      .enum([...ChannelEvent.options, 'question_asked', 'digest', 'reply', 'setup'])
      .describe("`setup` registers a bot's commands"),
    runId: Id.nullable(),
    status: z
      .enum(['pending', 'sent', 'obsolete', 'failed', 'held', 'digested'])
      .describe(
        'obsolete: an approval or a question that was settled first, or an empty digest. held: it waits for the digest',
      ),
    attempts: z.int(),
    error: z.string().nullable(),
    dueAt: Timestamp.nullable().describe('When it is tried next'),
    createdAt: Timestamp,
  })
  .meta({ id: 'Notification' });
export type Notification = z.infer<typeof Notification>;

type EndedRun = Pick<
  Run,
  'kind' | 'status' | 'failure' | 'parentRunId' | 'continuedInRunId' | 'reusedFromRunId'
> & { isBackground?: boolean };

/** The events that describe a run's end, the most specific first. A channel is sent the first that it listens for. */
export function newsOfEnd(run: EndedRun): RunNews[] {
  if (run.kind === 'shell' || run.isBackground) return [];
  if (run.continuedInRunId ?? (run.parentRunId && run.reusedFromRunId)) return [];
  // A workflow only passes on the failure of the node that met the budget.
  const budget: RunNews[] =
    run.kind === 'agent' && run.failure?.code === 'budget_exceeded' ? ['budget_reached'] : [];
  // The base branch may be broken, and the batch may go on for hours.
  if (run.parentRunId && run.failure?.code !== 'landed_unverified') return budget;
  return run.status === 'failed' ? [...budget, 'run_failed', 'run_finished'] : ['run_finished'];
}

const LONGEST_RETRY_AFTER_MS = 3_600_000;
/** Long enough for a weekend. */
const GIVE_UP_AFTER_MS = 3 * 86_400_000;
/** Anyone can ask for a reply and then block the bot, and a late one is of no use. */
const GIVE_UP_REPLY_AFTER_MS = 900_000;

/** What a service said when it did not take a message. */
export interface SendFailure {
  status?: number;
  retryAfterMs?: number;
  /** Trying again cannot help. */
  isPermanent?: boolean;
  /** Where the next attempt goes instead: a chat's new id, or the recipients whom a mail has not reached. */
  retryTo?: string;
}

/** Anyone can write to a bot. So a failed reply is not the channel's error, and one to a stranger never pauses it. */
export function afterFailure(
  subject: Subject,
  ageMs: number,
  { status, retryAfterMs = 0, isPermanent = false, retryTo }: SendFailure,
): { givesUp: boolean; afterMs: number; pausesChannel: boolean; blamesChannel: boolean } {
  const isReply = subject.event === 'reply';
  const isUnwanted = isReply && !retryTo && (status === 400 || status === 403);
  const isTooOld = ageMs > (isReply ? GIVE_UP_REPLY_AFTER_MS : GIVE_UP_AFTER_MS);
  return {
    givesUp: isPermanent || isUnwanted || isTooOld,
    afterMs: Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS),
    pausesChannel: retryAfterMs > 0 && !(isReply && subject.toStranger),
    blamesChannel: !isReply,
  };
}

/** The header holds seconds or a date. */
export function readRetryAfter(header: string | null, now: number): number | undefined {
  if (!header) return undefined;
  const milliseconds = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now;
  return milliseconds > 0 ? milliseconds : undefined;
}
