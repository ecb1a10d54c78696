import { checkHealth } from '../../operations/health/check';
import { readCapacity, removeEngine } from '../../operations/health/engines';
import { clearSetupCache } from '../../operations/projects/clear-setup-cache';
import type { installRoutes } from '../routes/install';
import type { Handlers } from './handler';

export const installHandlers: Handlers<typeof installRoutes> = {
  'GET /engines': ({ services }) => readCapacity(services),
  'DELETE /engines/:name': ({ services, actor, name }) => removeEngine(services, actor, name),
  'DELETE /setup-cache': ({ services, actor }) => clearSetupCache(services, actor),
  'GET /health': ({ services, actor }) => checkHealth(services, actor),
};
