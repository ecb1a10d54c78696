import { AGENTS, type AgentName } from '../../domain/agent/agent';
import type { Scope } from '../../domain/common/shapes';
import { monthOf } from '../../domain/usage/budget';
import { daysOf, periodOf } from '../../domain/usage/period';
import {
  figuresOf,
  type Grouping,
  NO_SUMS,
  type UsageGroup,
  type UsageQuery,
  type UsageReport,
} from '../../domain/usage/usage';
import { selectMonthlyBudgets, sumUsage, type UsageRow } from '../../store/usage';
import type { Services } from '../services';

export async function reportUsage({ db }: Services, scope: Scope, query: UsageQuery): Promise<UsageReport> {
  const { projectId } = query;
  const now = new Date();
  const period = periodOf(query, now);
  const month = period.month ?? monthOf(query.to && new Date(query.to) < now ? query.to : now.toISOString());
  const { days, end } = daysOf(period);
  const dayStarts = days.map(({ start }) => start);
  const rows = await sumUsage(db, scope, { dayStarts, end, projectId });

  const rowsOf = (grouping: Grouping | null): UsageRow[] => rows.filter((row) => row.grouping === grouping);
  const groups = (grouping: Grouping, nameOf: (name: string) => string): UsageGroup[] =>
    rowsOf(grouping).map((row) => ({ key: row.key, name: nameOf(row.name), ...figuresOf(row) }));
  const sumsOfDay = new Map(rowsOf('day').map((row) => [Number(row.key) - 1, row]));

  return {
    period,
    total: figuresOf(rowsOf(null)[0] ?? NO_SUMS),
    by: {
      agent: groups('agent', (name) => AGENTS[name as AgentName].label),
      model: groups('model', (name) => name || "The agent's default"),
      project: groups('project', (name) => name),
      day: days.map(({ date }, index) => ({
        key: date,
        name: date,
        ...figuresOf(sumsOfDay.get(index) ?? NO_SUMS),
      })),
    },
    budgets: { month, projects: await selectMonthlyBudgets(db, scope, { month, projectId }) },
  };
}
