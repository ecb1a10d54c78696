import { Capacity } from '../../domain/engine/engine';
import { Health } from '../../domain/engine/health';
import type { RouteTable } from './spec';

export const installRoutes = {
  'GET /engines': {
    action: 'List engines',
    summary: "The install's engines, their workers and slots, and the queue",
    answer: Capacity,
  },
  'DELETE /engines/:name': {
    action: 'Give up on a silent engine',
    summary: "Give up on a silent engine, and fail its runs. For the install's admin",
    role: 'admin',
  },
  'DELETE /setup-cache': {
    action: 'Clear the setup cache of every engine',
    summary: "Clear the setup cache of every engine. For the install's admin",
    role: 'admin',
  },
  'GET /health': { action: 'Check everything that a run depends on', answer: Health },
} satisfies RouteTable;
