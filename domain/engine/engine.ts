import { z } from 'zod';
import { Id, Timestamp } from '../common/shapes';
import { Health } from './health';

export const Worker = z.object({ id: Id, host: z.string(), version: z.string(), startedAt: Timestamp });
export type Worker = z.infer<typeof Worker>;

export const Engine = z
  .object({
    name: z.string(),
    state: z
      .enum(['ready', 'unhealthy', 'silent'])
      .describe(
        'An unhealthy one gets runs only while none is ready. A silent one has no worker, and gets none',
      ),
    slots: z.int(),
    busySlots: z.int().describe('In all workspaces'),
    checks: Health.shape.checks,
    workers: z.array(Worker),
    seenAt: Timestamp,
  })
  .meta({ id: 'Engine' });
export type Engine = z.infer<typeof Engine>;

export const Capacity = z
  .object({
    engines: z.array(Engine),
    queuedRuns: z.int().describe('That wait for a slot, in all workspaces'),
    oldestQueuedAt: Timestamp.nullable(),
  })
  .meta({ id: 'Capacity' });
export type Capacity = z.infer<typeof Capacity>;
