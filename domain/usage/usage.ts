import { z } from 'zod';
import { pick } from '../common/pick';
import { Id } from '../common/shapes';
import { formatUsd, isUsedUp, Usd } from './budget';
import { Period, PeriodQuery } from './period';

export const UsageQuery = PeriodQuery.extend({ projectId: Id.optional() });
export type UsageQuery = z.infer<typeof UsageQuery>;

const Figures = z.object({
  runs: z.int(),
  succeeded: z.int().describe('Without those that were rejected'),
  failed: z.int(),
  rejected: z.int().describe('Ended well, but a gate or a person said no to the work'),
  successRate: z.number().nullable().describe('Of the runs that succeeded, failed or were rejected'),
  costUsd: z
    .number()
    .nullable()
    .describe('Of the calls that have a price. Null if only unpriced ones were made'),
  unpricedRuns: z.int().describe('Where there are any, the cost is a lower bound'),
  costPerSuccessUsd: z.number().nullable().describe('The cost of all runs, over those that succeeded'),
  medianMs: z.int().nullable().describe('The working time of those runs'),
  tokens: z.number(),
  pieces: z.int().describe('Pieces of work: a run with all further attempts at it, or an item of a batch'),
  merged: z.int().describe('The pieces that have reached the base branch'),
  closed: z.int().describe('The pieces whose pull request was closed without a merge'),
  sentBack: z.int().describe('The pieces that went back to their agent, whatever became of them then'),
  costPerMergedUsd: z.number().nullable().describe('The cost of all runs, over the pieces that were merged'),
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

export const OrganisationBudget = z
  .object({
    month: z.string(),
    monthlyBudgetUsd: Usd.nullable().describe('For each calendar month in UTC, across all workspaces'),
    spentUsd: MonthlyBudget.shape.spentUsd.describe(
      'On the priced calls of the month, also in deleted workspaces',
    ),
  })
  .meta({ id: 'OrganisationBudget' });
export type OrganisationBudget = z.infer<typeof OrganisationBudget>;

export const BudgetChanges = z
  .strictObject({ monthlyBudgetUsd: OrganisationBudget.shape.monthlyBudgetUsd })
  .meta({ id: 'BudgetChanges' });
export type BudgetChanges = z.infer<typeof BudgetChanges>;

export const OrganisationGrouping = z.enum(['workspace', ...Grouping.options]);
export type OrganisationGrouping = z.infer<typeof OrganisationGrouping>;

export const OrganisationUsage = UsageReport.extend({
  by: z.record(OrganisationGrouping, z.array(Group)).describe("A project's name begins with its workspace's"),
  budgets: UsageReport.shape.budgets.extend({ organisation: OrganisationBudget }),
}).meta({ id: 'OrganisationUsage' });
export type OrganisationUsage = z.infer<typeof OrganisationUsage>;

/** A workspace's report, or an organisation's. */
export type AnyUsage = UsageReport & {
  by: Partial<OrganisationUsage['by']>;
  budgets: Partial<OrganisationUsage['budgets']>;
};

/** The organisation's own comes first, if it has one. */
export function budgetsIn({
  organisation,
  projects,
}: AnyUsage['budgets']): Omit<MonthlyBudget, 'projectId'>[] {
  if (!organisation?.monthlyBudgetUsd) return projects;
  const { monthlyBudgetUsd: limitUsd, spentUsd } = organisation;
  return [{ name: 'The organisation', limitUsd, spentUsd }, ...projects];
}

type Cost = 'costUsd' | 'costPerSuccessUsd' | 'costPerMergedUsd';

export type Sums = Omit<Figures, 'successRate' | Cost> & {
  pricedUsd: number;
};

export const NO_SUMS: Sums = {
  runs: 0,
  succeeded: 0,
  failed: 0,
  rejected: 0,
  unpricedRuns: 0,
  medianMs: null,
  tokens: 0,
  pieces: 0,
  merged: 0,
  closed: 0,
  sentBack: 0,
  pricedUsd: 0,
};

export function figuresOf(sums: Sums): Figures {
  const { runs, succeeded, failed, rejected, unpricedRuns, merged, pricedUsd } = sums;
  const costUsd = pricedUsd === 0 && unpricedRuns > 0 ? null : pricedUsd;
  const judged = succeeded + failed + rejected;
  const costPer = (count: number): number | null => (costUsd !== null && count > 0 ? costUsd / count : null);
  return {
    runs,
    succeeded,
    failed,
    rejected,
    successRate: judged > 0 ? succeeded / judged : null,
    costUsd,
    unpricedRuns,
    costPerSuccessUsd: costPer(succeeded),
    ...pick(sums, 'medianMs', 'tokens', 'pieces', 'merged', 'closed', 'sentBack'),
    costPerMergedUsd: costPer(merged),
  };
}

/** An unknown cost is never shown as zero. A partly known cost is shown as a lower bound. */
export function describeCost(figures: Figures, which: Cost = 'costUsd'): string {
  const usd = figures[which];
  if (figures.costUsd === null) return 'unpriced';
  return usd === null ? '–' : `${figures.unpricedRuns > 0 ? '> ' : ''}${formatUsd(usd)}`;
}

export function describeBudget({ spentUsd, limitUsd }: Pick<MonthlyBudget, 'spentUsd' | 'limitUsd'>): string {
  const rest = isUsedUp(spentUsd, limitUsd) ? 'used up' : `${formatUsd(limitUsd - spentUsd)} left`;
  return `${formatUsd(spentUsd)} of ${formatUsd(limitUsd)}, ${rest}`;
}

/** Rounding never gives 0% or 100%: those mean exactly none and all. */
export function describeRate({ successRate: rate }: Figures): string {
  if (rate === null) return '–';
  return `${Number.isInteger(rate) ? rate * 100 : Math.min(Math.max(Math.round(rate * 100), 1), 99)}%`;
}
