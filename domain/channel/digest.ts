// When a channel gets Today as one message, and when single messages wait for that.
import { z } from 'zod';
import { MINUTE_MS } from '../common/duration';
import { type Section, SECTIONS, type Today } from '../today/today';
import { cronTimes } from '../trigger/cron-times';
import { TimeZone } from '../trigger/schedule';
import type { ChannelEvent } from './notification';

const TimeOfDay = z
  .string()
  .trim()
  .overwrite((time) => time.padStart(5, '0'))
  .regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'must be a time of day from 00:00 to 23:59, like 07:30');

export const Digest = z
  .strictObject({
    time: TimeOfDay.describe('When it is sent, each day'),
    timezone: TimeZone.default('UTC'),
    quietFrom: TimeOfDay.nullable()
      .default(null)
      .describe('Single messages wait for the digest from this time on. Null is all day'),
  })
  .refine(({ time, quietFrom }) => time !== quietFrom, {
    path: ['quietFrom'],
    error: "must differ from the digest's time. Leave it out to hold messages all day",
  })
  .meta({ id: 'Digest' });
export type Digest = z.infer<typeof Digest>;

/** What a person needs to read a digest and act on it. */
const TIME_TO_ACT_MS = 60 * MINUTE_MS;

/** A time that the clocks skip comes when it would have, and one that they repeat comes once. */
export function nextDigestAfter(
  { time, timezone }: Pick<Digest, 'time' | 'timezone'>,
  after: number,
): number {
  const [hour, minute] = time.split(':');
  const [next] = cronTimes(`${minute} ${hour} * * *`, timezone, after);
  return next?.moment ?? Infinity;
}

/** A question or an approval that would close before anyone could act on the digest does not wait. */
export function waitsForDigest(digest: Digest | null, now: number, closesAt = Infinity): boolean {
  if (!digest) return false;
  const dueAt = nextDigestAfter(digest, now);
  const isQuiet = !digest.quietFrom || dueAt < nextDigestAfter({ ...digest, time: digest.quietFrom }, now);
  return isQuiet && closesAt >= dueAt + TIME_TO_ACT_MS;
}

const EVENTS_OF: Record<Section, ChannelEvent[]> = {
  ready: ['approval_needed', 'run_finished'],
  questions: ['approval_needed'],
  failed: ['run_failed', 'run_finished'],
  working: ['run_finished'],
  landed: ['run_finished'],
  finished: ['run_finished'],
};

/** A digest stands for the messages that its channel listens for. A channel that listens for none is there for all of it. */
export function todayFor(events: ChannelEvent[], today: Today): Today {
  const unwanted = SECTIONS.filter(
    (section) => events.length > 0 && !EVENTS_OF[section].some((event) => events.includes(event)),
  );
  return { ...today, ...Object.fromEntries(unwanted.map((section) => [section, []])) };
}

export function describeDigest({ time, timezone, quietFrom }: Digest): string {
  const instead = quietFrom ? `the messages from ${quietFrom} on` : 'single messages';
  return `at ${time} (${timezone}), in place of ${instead}`;
}
