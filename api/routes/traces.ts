import {
  Collector,
  CollectorInput,
  CollectorOrNone,
  CollectorTest,
  RunTrace,
} from '../../domain/trace/collector';
import type { RouteTable } from './spec';

export const traceRoutes = {
  'GET /organisations/:id/collector': {
    action: "Read an organisation's collector",
    summary: "Where an organisation's traces go, and how sending them stands",
    forOwners: true,
    answer: CollectorOrNone,
  },
  'POST /organisations/:id/collector': {
    action: 'Set the collector of traces',
    forOwners: true,
    body: CollectorInput,
    answer: Collector,
  },
  'DELETE /organisations/:id/collector': { action: 'Remove the collector of traces', forOwners: true },
  'POST /organisations/:id/collector/test': {
    action: 'Send a test span',
    forOwners: true,
    answer: CollectorTest,
  },

  'GET /collector': {
    action: "Read the install's collector",
    summary: "The collector that the OTEL_ variables name. For the install's admin",
    role: 'admin',
    answer: CollectorOrNone,
  },
  'POST /collector/test': {
    action: "Send a test span to the install's collector",
    summary: "Send a test span to the install's collector. For the install's admin",
    role: 'admin',
    answer: CollectorTest,
  },

  'GET /runs/:id/trace': { action: "Read the id and the link of a run's trace", answer: RunTrace },
} satisfies RouteTable;
