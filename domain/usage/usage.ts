import { z } from 'zod';
import { Id } from '../common/shapes';
import { formatUsd, isUsedUp } from './budget';
import { Period, PeriodQuery } from './period';

export const UsageQuery = PeriodQuery.extend({ projectId: Id.optional() });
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

const MonthlyBudget = z.object({
  projectId: Id,
  name: z.string(),
  limitUsd: z.number().describe('As it is set now, also for an earlier month'),
  spentUsd: z.number().describe('On the priced calls that were made in the month'),
});
export type MonthlyBudget = z.infer<typeof MonthlyBudget>;

export const UsageReport = z
  .object({
    period: Period,
    total: Figures,
    by: z
      .record(Grouping, z.array(Group))
      .describe('The dearest first. Days are in order, with those that had no run'),
    budgets: z
      .object({ month: z.string(), projects: z.array(MonthlyBudget) })
      .describe('Of the month that was asked for or that a past range ends in, or else of the present month'),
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

export function describeBudget({ spentUsd, limitUsd }: MonthlyBudget): string {
  const rest = isUsedUp(spentUsd, limitUsd) ? 'used up' : `${formatUsd(limitUsd - spentUsd)} left`;
  return `${formatUsd(spentUsd)} of ${formatUsd(limitUsd)}, ${rest}`;
}

/** Rounding never gives 0% or 100%: those mean exactly none and all. */
export function describeRate({ successRate: rate }: Figures): string {
  if (rate === null) return '–';
  return `${Number.isInteger(rate) ? rate * 100 : Math.min(Math.max(Math.round(rate * 100), 1), 99)}%`;
}
