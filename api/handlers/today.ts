import { dismiss, getToday } from '../../operations/today/read';
import type { todayRoutes } from '../routes/today';
import type { Handlers } from './handler';

export const todayHandlers: Handlers<typeof todayRoutes> = {
  'GET /today': ({ services, actor, query }) => getToday(services, actor, query),
  'POST /today/dismissals': ({ services, actor, body }) => dismiss(services, actor, body),
};
