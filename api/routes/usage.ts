import { UsageQuery, UsageReport } from '../../domain/usage/usage';
import { reportUsage } from '../../operations/usage/report';
import { route } from '../route';

export const usageRoutes = [
  route(
    'GET /usage',
    {
      summary: "Agents' cost, success rate and duration, by agent, model, project and day",
      query: UsageQuery,
      answer: UsageReport,
    },
    ({ services, actor, query }) => reportUsage(services, actor, query),
  ),
];
