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
    WITH waiting AS MATERIALIZED (
      SELECT asked, id AS queued_id FROM runs, unnest(ancestor_ids || id) AS asked
      WHERE is_in_queue(status, engine, executor) AND workspace_id = ${workspaceId}::uuid
        AND asked = ANY (${ids}::uuid[])
        AND asked NOT IN (SELECT unnest(ancestor_ids) FROM runs WHERE ${HOLDS_SLOT})
    ), places AS MATERIALIZED (
      -- An object, since a join might compare each run with each. It is not made at all if none waits.
      SELECT jsonb_object_agg(id, place) AS by_id FROM queue_order(NULL) WHERE workspace_id = ${workspaceId}::uuid
    )
    SELECT asked AS id, min(((SELECT by_id FROM places) -> queued_id::text)::integer) AS place
    FROM waiting GROUP BY asked`;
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
