import { conflict } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import type { DeletedRun } from '../../domain/run/run';
import type { StoredRun } from '../../domain/run/stored';
import { type Db, lockName } from '../../store/database';
import { deleteTree, deleteUnusedSnapshot, findDependentRoot } from '../../store/deleted-runs';
import { loadRuns, lockRun, readRun } from '../../store/runs';
import { lockTask } from '../../store/tasks';
import type { Services } from '../services';

/** Deletes a finished run with all below it: their logs, work, conversations and upload. */
export async function deleteRun({ db }: Services, scope: Scope, id: string): Promise<DeletedRun> {
  return db.$transaction(async (tx) => {
    const { projectId } = await readRun(tx, scope, id);
    // Two deletions at once would each keep a shared upload for the other.
    await lockName(tx, `deletions:${projectId}`);
    const run = await lockRun(tx, id);
    if (run.taskId) await lockTask(tx, scope, run.taskId);
    await refuseIfNeeded(tx, run);

    await deleteBaseChecks(tx, run);
    await deleteTree(tx, run);
    const snapshotId = 'snapshotId' in run.spec && run.spec.snapshotId;
    const uploadKeptFor = snapshotId ? await deleteUnusedSnapshot(tx, projectId, snapshotId) : [];
    return { id, title: run.title, uploadKeptFor };
  });
}

/** They hold the run's work too, merged with later bases. */
async function deleteBaseChecks(tx: Db, { id, projectId, position, pullRequest }: StoredRun): Promise<void> {
  if (!pullRequest) return;
  const later = { projectId, position: { gt: position }, isBackground: true, deletedAt: null };
  for (const check of await loadRuns(tx, { ...later, spec: { path: ['ofRunId'], equals: id } })) {
    const locked = await lockRun(tx, check.id);
    if (!locked.finishedAt) {
      throw conflict(
        `Run ${check.id} is checking its pull request on a newer base. Wait for it, or cancel it.`,
      );
    }
    await deleteTree(tx, locked);
  }
}

async function refuseIfNeeded(tx: Db, run: StoredRun): Promise<void> {
  if (run.parentRunId) {
    throw conflict(`This is a step of the workflow run ${run.rootRunId}. Delete that as a whole.`);
  }
  const [unfinished] = await loadRuns(tx, { rootRunId: run.id, finishedAt: null });
  if (unfinished) throw conflict(`The run is still ${unfinished.status}. Wait for it, or cancel it.`);
  const dependent = await findDependentRoot(tx, run);
  if (dependent) {
    throw conflict(`Run ${dependent} builds on this one, and holds its work. Delete that first.`);
  }
}
