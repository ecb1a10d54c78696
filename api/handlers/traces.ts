import {
  getCollector,
  getRunTrace,
  removeCollector,
  setCollector,
  testCollector,
  theInstall,
} from '../../operations/traces/collectors';
import type { traceRoutes } from '../routes/traces';
import type { Handlers } from './handler';

export const traceHandlers: Handlers<typeof traceRoutes> = {
  'GET /organisations/:id/collector': ({ services, id }) => getCollector(services, id),
  'POST /organisations/:id/collector': ({ services, actor, id, body }) =>
    setCollector(services, actor, id, body),
  'DELETE /organisations/:id/collector': ({ services, id }) => removeCollector(services, id),
  'POST /organisations/:id/collector/test': ({ services, id }) => testCollector(services, id),

  'GET /collector': ({ services, actor }) => getCollector(services, theInstall(actor)),
  'POST /collector/test': ({ services, actor }) => testCollector(services, theInstall(actor)),

  'GET /runs/:id/trace': ({ services, actor, id }) => getRunTrace(services, actor, id),
};
