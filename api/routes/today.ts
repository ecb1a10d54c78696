import { Dismissal, Today, TodayQuery } from '../../domain/today/today';
import type { RouteTable } from './spec';

export const todayRoutes = {
  'GET /today': {
    action: 'Read Today',
    summary: 'A row for each piece of work, by what needs a person',
    query: TodayQuery,
    answer: Today,
  },
  'POST /today/dismissals': {
    action: 'Dismiss failures from Today',
    summary: 'Take work that could not be done off Today, until it fails again',
    body: Dismissal,
  },
} satisfies RouteTable;
