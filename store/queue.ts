// The queue's order is the function `queue_order` of the migration 0034.
import type { Scope } from '../domain/common/shapes';
import type { Priority } from '../domain/run/queue';
import type { Run } from '../domain/run/run';
import type { Db } from './database';
import { HOLDS_SLOT } from './engines';

/** Of those among `ids` that wait for a slot. A tree waits while it holds none, at the place of its first run. */
export async function selectPlaces(
  db: Db,
  { workspaceId }: Scope,
  ids: string[],
): Promise<{ id: string; place: number }[]> {
  return db.$queryRaw`
    SELECT id, min(place) AS place FROM (
      SELECT unnest((SELECT ancestor_ids || id FROM runs WHERE id = queued.id)) AS id, place
      FROM queue_order(NULL) AS queued WHERE workspace_id = ${workspaceId}::uuid
      UNION ALL
      SELECT unnest(ancestor_ids), NULL FROM runs WHERE ${HOLDS_SLOT} AND workspace_id = ${workspaceId}::uuid
    ) AS places
    WHERE id = ANY (${ids}::uuid[]) GROUP BY id HAVING every(place IS NOT NULL)`;
}

/** For the run and all below it that have yet to finish. The caller holds the tree's lock, and that of the slots. */
export async function setPriority(tx: Db, { id, rootRunId }: Run, priority: Priority): Promise<void> {
  await tx.run.updateMany({
    where: { rootRunId, finishedAt: null, OR: [{ id }, { ancestorIds: { has: id } }] },
    data: { priority },
  });
}

/** Whether a step has ended that took a sandbox or a person. A condition or a pause does not begin the work. */
export async function hasBegun(db: Db, parentRunId: string): Promise<boolean> {
  const step = await db.run.findFirst({
    where: {
      parentRunId,
      finishedAt: { not: null },
      OR: [{ kind: { not: 'gate' } }, { executor: { not: 'stepRun' } }],
    },
    select: { id: true },
  });
  return step !== null;
}
