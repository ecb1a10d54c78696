// A deleted run's row is emptied and hidden. It stays so that usage adds up, and Runtree knows its own commits on a branch.
import type { StoredRun } from '../domain/run/stored';
import { EMPTY_TRAIL } from '../domain/workflow/trail';
import type { Db } from './database';
import { removeWork } from './retention';

const TITLE = 'Deleted run';

/** The latest other tree that holds this one's work or conversation, shows its logs, or is replaying it now. */
export async function findDependentRoot(db: Db, { id, projectId }: StoredRun): Promise<string | undefined> {
  const [dependent] = await db.$queryRaw<{ rootRunId: string }[]>`
    WITH tree AS (SELECT id FROM runs WHERE root_run_id = ${id}::uuid)
    SELECT root_run_id AS "rootRunId" FROM runs
    WHERE project_id = ${projectId}::uuid AND root_run_id <> ${id}::uuid AND deleted_at IS NULL AND (
      follow_up_of_run_id IN (TABLE tree) OR reused_from_run_id IN (TABLE tree)
      OR (input #>> '{shell,runId}')::uuid IN (TABLE tree)
      OR (replay_of_run_id IN (TABLE tree) AND finished_at IS NULL)
    )
    ORDER BY position DESC LIMIT 1`;
  return dependent?.rootRunId;
}

/** The caller holds the locks of the tree and of its task. */
export async function deleteTree(tx: Db, { id, taskId, followUpOfRunId }: StoredRun): Promise<void> {
  const ofTree = { run: { rootRunId: id } };
  await removeWork(tx, [id]);
  await tx.$executeRaw`SET LOCAL runtree.pruning = on`;
  await tx.event.deleteMany({ where: ofTree });
  await tx.sandboxFact.deleteMany({ where: ofTree });
  await tx.message.deleteMany({ where: ofTree });
  await tx.question.deleteMany({ where: ofTree });
  await tx.signal.deleteMany({ where: ofTree });
  await tx.job.deleteMany({ where: { ownerId: id } });
  await tx.salvage.deleteMany({ where: ofTree });
  await tx.upstream.deleteMany({ where: { runId: id } });
  await tx.$executeRaw`
    DELETE FROM notifications USING runs WHERE root_run_id = ${id}::uuid AND subject ->> 'runId' = runs.id::text`;
  await emptyRows(tx, id);
  await emptyDelivery(tx, id);
  await deleteNodeTasks(tx, id);
  // The run that the deleted one continued can be followed up again.
  const continued = { id: followUpOfRunId ?? id, continuedInRunId: id };
  await tx.run.updateMany({ where: continued, data: { continuedInRunId: null } });
  if (taskId) await mirrorRemainingRun(tx, taskId, id);
}

/** Deletes an upload unless runs that are kept began from it, and returns their ids. */
export async function deleteUnusedSnapshot(tx: Db, projectId: string, snapshotId: string): Promise<string[]> {
  const users = await tx.run.findMany({
    where: {
      projectId,
      parentRunId: null,
      workPrunedAt: null,
      spec: { path: ['snapshotId'], equals: snapshotId },
    },
    select: { id: true },
    orderBy: { position: 'desc' },
  });
  if (users.length === 0) await tx.snapshot.deleteMany({ where: { id: snapshotId, projectId } });
  return users.map(({ id }) => id);
}

/** Keeps only the fields that usage is grouped by, those that a replay finds its branch by, and a batch its restart. */
async function emptyRows(tx: Db, rootRunId: string): Promise<void> {
  await tx.$executeRaw`
    UPDATE runs SET
      deleted_at = now(), log_pruned_at = now(), title = ${TITLE},
      spec = jsonb_build_object(
        'type', 'unresolved', 'title', ${TITLE}::text, 'agent', spec -> 'agent', 'model', spec -> 'model',
        'baseBranch', spec -> 'baseBranch', 'ref', spec -> 'ref'
      ),
      trigger_context = jsonb_build_object('triggerId', trigger_context -> 'triggerId')
        || jsonb_strip_nulls(jsonb_build_object('restartOfBatchId', trigger_context -> 'restartOfBatchId')),
      failure = failure || '{ "message": "The run has been deleted." }',
      task_id = CASE WHEN parent_run_id IS NULL THEN task_id END,
      input = '{}', output = NULL, message = NULL, comment = NULL, changes = NULL, halt = NULL, repo_config = NULL,
      trail = ${JSON.stringify(EMPTY_TRAIL)}::jsonb, trail_left = NULL, test_facts = NULL
    WHERE root_run_id = ${rootRunId}::uuid`;
}

/** A delivery holds the inputs of the runs that it started, so it is emptied when the last of them is deleted. */
async function emptyDelivery(tx: Db, runId: string): Promise<void> {
  await tx.$executeRaw`
    UPDATE deliveries SET summary = ${TITLE}, payload = NULL, plan = NULL
    WHERE starts @> ${JSON.stringify([{ runId }])}::jsonb AND NOT EXISTS (
      SELECT FROM jsonb_array_elements(starts) AS start JOIN runs ON runs.id = (start ->> 'runId')::uuid
      WHERE deleted_at IS NULL
    )`;
}

async function deleteNodeTasks(tx: Db, rootRunId: string): Promise<void> {
  const groups = await tx.run.findMany({ where: { rootRunId, kind: 'workflow' }, select: { id: true } });
  if (groups.length === 0) return;
  const nodeTasks = { workflowRunId: { in: groups.map(({ id }) => id) } };
  await tx.task.updateMany({ where: { parent: nodeTasks }, data: { parentTaskId: null } });
  await tx.task.deleteMany({ where: nodeTasks });
}

/** Shows the task's latest remaining run on the task. That run is locked, or a change made to it meanwhile would be missed. */
async function mirrorRemainingRun(tx: Db, taskId: string, deletedId: string): Promise<void> {
  await tx.$executeRaw`
    UPDATE tasks SET (latest_run_id, status, outcome, container_id, branch, started_at, finished_at) = (
      SELECT id, status, outcome, container_id, branch, started_at, finished_at FROM runs
      WHERE task_id = tasks.id AND deleted_at IS NULL ORDER BY attempt DESC LIMIT 1 FOR SHARE
    )
    WHERE id = ${taskId}::uuid AND latest_run_id = ${deletedId}::uuid`;
}
