// The days that a usage report covers.
import { z } from 'zod';
import { DAY_MS } from '../common/duration';
import { invalid } from '../common/refusal';
import { WallClock } from '../common/wall-clock';
import { monthOf } from './budget';

export const DEFAULT_USAGE_DAYS = 30;
const MAX_DAYS = 366;

const TimeZone = z.string().transform((name, context) => {
  try {
    return new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    context.addIssue('must be a time zone, such as Europe/Berlin');
    return z.NEVER;
  }
});

const CalendarDate = z.iso
  .date({ error: 'must be a date, such as 2027-01-31', abort: true })
  .regex(/^2/, 'must be in the years 2000 to 2999');

export const PeriodQuery = z.strictObject({
  days: z.coerce
    .number()
    .int()
    .min(1)
    .max(MAX_DAYS)
    .optional()
    .describe(`Up to and with today. Default: ${DEFAULT_USAGE_DAYS}`),
  month: z
    .string()
    .regex(/^(this|last|2\d{3}-(0[1-9]|1[0-2]))$/, 'must be "this", "last" or a month such as 2027-01')
    .optional()
    .describe('Instead, a calendar month in UTC, as budgets count it'),
  from: CalendarDate.optional().describe('Instead, the first day of a range'),
  to: CalendarDate.optional().describe('The last day of the range. Default: today'),
  timezone: TimeZone.default('UTC').describe("Whose days they are. A month's are always UTC's"),
});
export type PeriodQuery = z.infer<typeof PeriodQuery>;

export const Period = z.object({
  from: z.iso.date(),
  to: z.iso.date().describe('Inclusive'),
  timezone: z.string(),
  month: z.string().nullable().describe('If a calendar month was asked for'),
});
export type Period = z.infer<typeof Period>;

export function periodOf({ days, month, from, to, timezone }: PeriodQuery, now: Date): Period {
  if ([days, month, from ?? to].filter(Boolean).length > 1) {
    throw invalid(month ? 'month' : 'days', 'cannot be combined with another period');
  }
  if (month) return calendarMonth(month, now);
  if (to && !from) throw invalid('from', 'is needed for a range');

  const last = to ?? dateOf(new WallClock(timezone).readingAt(now.getTime()));
  const first = from ?? addDays(last, 1 - (days ?? DEFAULT_USAGE_DAYS));
  if (first > last) throw invalid('from', `must not be after the last day, ${last}`);
  if (addDays(first, MAX_DAYS) <= last) {
    throw invalid('from', `must start a range of at most ${MAX_DAYS} days`);
  }
  return { from: first, to: last, timezone, month: null };
}

/** The present month ends today. */
function calendarMonth(name: string, now: Date): Period {
  const today = dateOf(now.getTime());
  const month = { this: monthOf(today), last: monthOf(addDays(`${monthOf(today)}-01`, -1)) }[name] ?? name;
  const from = `${month}-01`;
  const lastDay = addDays(`${monthOf(addDays(from, 31))}-01`, -1);
  return { from, to: month === monthOf(today) ? today : lastDay, timezone: 'UTC', month };
}

/** Each day with its first moment, the oldest first, and the moment at which the last day is over. */
export function daysOf({ from, to, timezone }: Period): { days: { date: string; start: Date }[]; end: Date } {
  const clock = new WallClock(timezone);
  const startOf = (date: string): Date => {
    const midnight = Date.parse(date);
    // Some zones skip midnight when their clocks change.
    return new Date(clock.momentsOf(midnight)[0] ?? clock.missedMomentOf(midnight));
  };
  const length = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  const dates = Array.from({ length }, (_, index) => addDays(from, index));
  return { days: dates.map((date) => ({ date, start: startOf(date) })), end: startOf(addDays(to, 1)) };
}

export function describePeriod({ from, to, timezone }: Period): string {
  return `${from} to ${to} (${timezone})`;
}

function addDays(date: string, count: number): string {
  return dateOf(Date.parse(date) + count * DAY_MS);
}

function dateOf(moment: number): string {
  return new Date(moment).toISOString().slice(0, 'YYYY-MM-DD'.length);
}
