// The order itself is the function `queue_order` in the database, so that a slot is handed out in one round trip.
import { z } from 'zod';

export const Priority = z
  .enum(['high', 'normal', 'low'])
  .describe("Orders the workspace's queued runs. It takes no slot from another workspace");
export type Priority = z.infer<typeof Priority>;

export const PriorityChange = z.strictObject({ priority: Priority }).meta({ id: 'PriorityChange' });
export type PriorityChange = z.infer<typeof PriorityChange>;

export const QueuePlace = z.object({
  place: z.int().describe('1 is next. It counts the runs of all workspaces, and later runs may overtake'),
  reason: z.string().nullable().describe('Why no engine can take a run. Null if they are only busy'),
});
export type QueuePlace = z.infer<typeof QueuePlace>;

export function describePlace({ place }: QueuePlace): string {
  return place === 1 ? 'Next in the queue' : `Number ${place} in the queue`;
}

/** With the reason, if there is one. */
export function describeWait(queue: QueuePlace): string {
  return [`${describePlace(queue)}.`, queue.reason].filter(Boolean).join(' ');
}
