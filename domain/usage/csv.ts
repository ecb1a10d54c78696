import { stringify } from 'csv-stringify/sync';
import { type AnyUsage, OrganisationGrouping } from './usage';

const COLUMNS = [
  ...['from', 'to', 'timezone', 'grouping', 'name'],
  ...['runs', 'succeeded', 'failed', 'successRate', 'medianMs', 'tokens'],
  ...['costUsd', 'costPerSuccessUsd', 'unpricedRuns', 'budgetUsd'],
  ...['rejected', 'pieces', 'merged', 'closed', 'sentBack', 'costPerMergedUsd'],
];

/** A row for each group, then the total. If the period is a calendar month, a project's row and an organisation's total have their budgets. */
export function usageCsv(
  { period, total, by, budgets }: AnyUsage,
  groupings = OrganisationGrouping.options,
): string {
  const limits = new Map(period.month ? budgets.projects.map((each) => [each.projectId, each.limitUsd]) : []);
  const groups = groupings.flatMap((grouping) =>
    (by[grouping] ?? []).map((group) => ({
      ...period,
      grouping,
      ...group,
      budgetUsd: limits.get(group.key),
    })),
  );
  const budgetUsd = period.month && budgets.organisation?.monthlyBudgetUsd;
  return stringify([...groups, { ...period, grouping: 'total', ...total, budgetUsd }], {
    columns: COLUMNS,
    header: true,
    // Without this mark, Excel does not read the file as UTF-8.
    bom: true,
    escape_formulas: true,
    // Some spreadsheets also split at a semicolon, which would let a formula start inside a name.
    quoted_match: /;/,
    cast: {
      // Sums of prices carry rounding errors.
      number: (value) => String(Number(value.toFixed(6))),
      // A control character could hide a formula's first sign, or steer the terminal that prints the file.
      string: (value) => value.replace(/[^\P{Cc}\n]/gu, ''),
    },
  });
}
