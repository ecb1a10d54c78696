import { AGENTS, type AgentName } from '../../domain/agent/agent';
import type { Scope } from '../../domain/common/shapes';
import type { Holder, OrganisationScope } from '../../domain/common/shared';
import { monthOf } from '../../domain/usage/budget';
import { daysOf, periodOf, type PeriodQuery } from '../../domain/usage/period';
import {
  figuresOf,
  NO_SUMS,
  type OrganisationGrouping,
  type OrganisationUsage,
  type UsageGroup,
  type UsageQuery,
  type UsageReport,
} from '../../domain/usage/usage';
import type { Database } from '../../store/database';
import { readOrganisationBudget } from '../../store/spending';
import { selectMonthlyBudgets, sumUsage, type UsageRow } from '../../store/usage';
import type { Services } from '../services';

export async function reportUsage({ db }: Services, scope: Scope, query: UsageQuery): Promise<UsageReport> {
  return (await sumUp(db, scope, query)).report;
}

export async function reportOrganisationUsage(
  { db }: Services,
  scope: OrganisationScope,
  query: PeriodQuery,
): Promise<OrganisationUsage> {
  const { report, byWorkspace } = await sumUp(db, scope, query);
  const organisation = await readOrganisationBudget(db, scope, report.budgets.month);
  return {
    ...report,
    by: { workspace: byWorkspace, ...report.by },
    budgets: { ...report.budgets, organisation },
  };
}

async function sumUp(
  db: Database,
  holder: Holder,
  query: UsageQuery,
): Promise<{ report: UsageReport; byWorkspace: UsageGroup[] }> {
  const { projectId } = query;
  const now = new Date();
  const period = periodOf(query, now);
  const month = period.month ?? monthOf(query.to && new Date(query.to) < now ? query.to : now.toISOString());
  const { days, end } = daysOf(period);
  const dayStarts = days.map(({ start }) => start);
  const rows = await sumUsage(db, holder, { dayStarts, end, projectId });

  const rowsOf = (grouping: OrganisationGrouping | null): UsageRow[] =>
    rows.filter((row) => row.grouping === grouping);
  const groups = (grouping: OrganisationGrouping, nameOf = (name: string): string => name): UsageGroup[] =>
    rowsOf(grouping).map((row) => ({ key: row.key, name: nameOf(row.name), ...figuresOf(row) }));
  const sumsOfDay = new Map(rowsOf('day').map((row) => [Number(row.key) - 1, row]));

  const report = {
    period,
    total: figuresOf(rowsOf(null)[0] ?? NO_SUMS),
    by: {
      agent: groups('agent', (name) => AGENTS[name as AgentName].label),
      model: groups('model', (name) => name || "The agent's default"),
      project: groups('project'),
      day: days.map(({ date }, index) => ({
        key: date,
        name: date,
        ...figuresOf(sumsOfDay.get(index) ?? NO_SUMS),
      })),
    },
    budgets: { month, projects: await selectMonthlyBudgets(db, holder, { month, projectId }) },
  };
  return { report, byWorkspace: groups('workspace') };
}
