import { Capacity } from '../../domain/engine/engine';
import { clearSetupCache } from '../../operations/projects/clear-setup-cache';
import { readCapacity, removeEngine } from '../../operations/health/engines';
import { route } from '../route';

export const engineRoutes = [
  route(
    'GET /engines',
    { summary: "The install's engines, their workers and slots, and the queue", answer: Capacity },
    ({ services }) => readCapacity(services),
  ),
  route(
    'DELETE /engines/:name',
    { summary: "Give up on a silent engine, and fail its runs. For the install's admin", role: 'admin' },
    ({ services, actor, name }) => removeEngine(services, actor, name),
  ),
  route(
    'DELETE /setup-cache',
    { summary: "Clear the setup cache of every engine. For the install's admin", role: 'admin' },
    ({ services, actor }) => clearSetupCache(services, actor),
  ),
];
