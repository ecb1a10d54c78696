import { z } from 'zod';
import { DAY_MS } from '../common/duration';
import { WallClock } from '../common/wall-clock';
import { formatUsd } from './budget';
import { Id } from '../common/shapes';

export const DEFAULT_USAGE_DAYS = 30;

const TimeZone = z.string().transform((name, context) => {
  try {
    return new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    context.addIssue('must be a time zone, such as Europe/Berlin');
    return z.NEVER;
  }
});

export const UsageQuery = z.strictObject({
  days: z.coerce.number().int().min(1).max(366).default(DEFAULT_USAGE_DAYS).describe('Up to and with today'),
  timezone: TimeZone.default('UTC').describe('Whose days they are'),
  projectId: Id.optional(),
});
export type UsageQuery = z.infer<typeof UsageQuery>;

const Figures = z.object({
  runs: z.int(),
  succeeded: z.int(),
  failed: z.int(),
  successRate: z.number().nullable().describe('Of the runs that succeeded or failed'),
  costUsd: z
    .number()
    .nullable()
    .describe('Of the calls that have a price. Null if only unpriced ones were made'),
  unpricedRuns: z.int().describe('Where there are any, the cost is a lower bound'),
  costPerSuccessUsd: z.number().nullable().describe('The cost of all runs, over those that succeeded'),
  medianMs: z.int().nullable().describe('The working time of the runs that succeeded or failed'),
  tokens: z.number(),
});
export type Figures = z.infer<typeof Figures>;

const Group = z.object({ key: z.string(), name: z.string(), ...Figures.shape });
export type UsageGroup = z.infer<typeof Group>;

export const Grouping = z.enum(['agent', 'model', 'project', 'day']);
export type Grouping = z.infer<typeof Grouping>;

export const UsageReport = z
  .object({
    total: Figures,
    by: z
      .record(Grouping, z.array(Group))
      .describe('The dearest first. Days are in order, with those that had no run'),
  })
  .meta({ id: 'UsageReport' });
export type UsageReport = z.infer<typeof UsageReport>;

export type Sums = Pick<Figures, 'runs' | 'succeeded' | 'failed' | 'unpricedRuns' | 'medianMs' | 'tokens'> & {
  pricedUsd: number;
};

export const NO_SUMS: Sums = {
  runs: 0,
  succeeded: 0,
  failed: 0,
  unpricedRuns: 0,
  medianMs: null,
  tokens: 0,
  pricedUsd: 0,
};

export function figuresOf(sums: Sums): Figures {
  const { runs, succeeded, failed, unpricedRuns, medianMs, tokens, pricedUsd } = sums;
  const costUsd = pricedUsd === 0 && unpricedRuns > 0 ? null : pricedUsd;
  return {
    runs,
    succeeded,
    failed,
    successRate: succeeded + failed > 0 ? succeeded / (succeeded + failed) : null,
    costUsd,
    unpricedRuns,
    costPerSuccessUsd: costUsd !== null && succeeded > 0 ? costUsd / succeeded : null,
    medianMs,
    tokens,
  };
}

/** An unknown cost is never shown as zero. A partly known cost is shown as a lower bound. */
export function describeCost(figures: Figures, which: 'costUsd' | 'costPerSuccessUsd' = 'costUsd'): string {
  const usd = figures[which];
  if (figures.costUsd === null) return 'unpriced';
  return usd === null ? '–' : `${figures.unpricedRuns > 0 ? '> ' : ''}${formatUsd(usd)}`;
}

/** Rounding never gives 0% or 100%: those mean exactly none and all. */
export function describeRate({ successRate: rate }: Figures): string {
  if (rate === null) return '–';
  return `${Number.isInteger(rate) ? rate * 100 : Math.min(Math.max(Math.round(rate * 100), 1), 99)}%`;
}

export interface Day {
  /** Such as 2027-01-31. */
  date: string;
  start: Date;
}

/** The last days on a zone's calendar, the oldest first. */
export function lastDays(now: Date, count: number, timeZone: string): Day[] {
  const clock = new WallClock(timeZone);
  const today = Math.floor(clock.readingAt(now.getTime()) / DAY_MS);
  return Array.from({ length: count }, (_, index) => {
    const midnight = (today - (count - 1 - index)) * DAY_MS;
    // Some zones skip midnight when their clocks change.
    const start = clock.momentsOf(midnight)[0] ?? clock.missedMomentOf(midnight);
    return { date: new Date(midnight).toISOString().slice(0, 10), start: new Date(start) };
  });
}
