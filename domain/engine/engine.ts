import { z } from 'zod';
import { Id, Timestamp } from '../common/shapes';
import { Health } from './health';

export const Worker = z.object({ id: Id, host: z.string(), version: z.string(), startedAt: Timestamp });
export type Worker = z.infer<typeof Worker>;

export const Engine = z
  .object({
    name: z.string(),
    state: z
      .enum(['ready', 'unhealthy', 'low_disk', 'silent'])
      .describe(
        'An unhealthy one gets runs only while none is ready. One that is short of disk gets none, and neither does a silent one, which has no worker',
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

/** Null if one takes a run as soon as it has a free slot. */
export function whyNoEngineTakesRuns(engines: Pick<Engine, 'state' | 'slots'>[]): string | null {
  const serving = engines.filter(({ state, slots }) => state !== 'silent' && slots > 0);
  if (serving.length === 0) return 'No worker is running, or none has slots.';
  return serving.every(({ state }) => state === 'low_disk') ? 'Every engine is short of disk space.' : null;
}
