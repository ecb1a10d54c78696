// When a person wants to be asked, whatever is still working.
import { z } from 'zod';
import { DAY_MS, durationSeconds, MINUTE_MS } from '../common/duration';
import { invalid } from '../common/refusal';
import { WallClock } from '../common/wall-clock';

const MAX_DAYS = 31;
const Moment = z.iso.datetime({ offset: true });
const FORMS = 'must be a time of day, such as 07:30, or a duration, such as 8h';

export const ReadyBy = z
  .string(FORMS)
  .trim()
  .max(40, { error: FORMS, abort: true })
  .refine(
    (text) => (minutesOfDay(text) ?? durationSeconds(text) ?? Moment.safeParse(text).data) !== undefined,
    FORMS,
  )
  .describe('When to ask for a decision at the latest: a time of day, a duration, or an ISO 8601 time');

/** A time of day is its next one after `now`, on the clock of that zone. */
export function readyAt(readyBy: string, timezone: string, now: number): string {
  const minutes = minutesOfDay(readyBy);
  const seconds = durationSeconds(readyBy);
  const moment =
    minutes !== undefined
      ? nextTimeOfDay(minutes, new WallClock(timezone), now)
      : seconds !== undefined
        ? now + seconds * 1000
        : Date.parse(readyBy);
  if (moment < now) throw invalid('readyBy', 'has passed');
  if (moment > now + MAX_DAYS * DAY_MS) throw invalid('readyBy', `must be within ${MAX_DAYS} days`);
  return new Date(moment).toISOString();
}

/** Reads `07:30`, `7:30`, `7:30 pm` or `7am`. */
function minutesOfDay(text: string): number | undefined {
  const [, hours, minutes, half] = /^(\d\d?)(?::([0-5]\d)(?::00)?)? ?(?:([ap])m)?$/i.exec(text) ?? [];
  const hour = Number(hours);
  if (!(half ? hour >= 1 && hour <= 12 : minutes && hour < 24)) return undefined;
  return (half ? (hour % 12) + (half.toLowerCase() === 'p' ? 12 : 0) : hour) * 60 + Number(minutes ?? 0);
}

function nextTimeOfDay(minutes: number, clock: WallClock, now: number): number {
  const momentOf = (reading: number): number => clock.momentsOf(reading)[0] ?? clock.missedMomentOf(reading);
  const reading = clock.readingAt(now);
  const today = reading - (reading % DAY_MS) + minutes * MINUTE_MS;
  return momentOf(today) > now ? momentOf(today) : momentOf(today + DAY_MS);
}
