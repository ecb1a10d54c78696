import { conflict } from '../../domain/common/refusal';
import type { Run } from '../../domain/run/run';
import { pruneDraftBlobs } from '../../store/blobs';
import { pruneLogs, pruneSnapshots, pruneWork } from '../../store/retention';
import type { Services } from '../services';

const LOG_NOTICE = 'The log has been removed, since the run is older than RUNTREE_KEEP_LOGS.';

export async function pruneRuns(
  { db, settings: { keep }, log }: Services,
  signal: AbortSignal,
): Promise<void> {
  const ago = (seconds: number): Date => new Date(Date.now() - seconds * 1000);
  for (let more = true; more && !signal.aborted;) {
    const logs = keep.logs ? await pruneLogs(db, ago(keep.logs), LOG_NOTICE) : 0;
    const work = keep.work ? await pruneWork(db, ago(keep.work)) : 0;
    more = logs + work > 0;
    if (more) log.info({ logs, work }, 'Pruned old runs');
  }
  if (keep.work) await pruneSnapshots(db, ago(keep.work));
  await pruneDraftBlobs(db);
}

export function refuseIfPruned({ workPrunedAt }: Run): void {
  if (workPrunedAt) {
    throw conflict(
      "The run's work has been removed, since it is older than RUNTREE_KEEP_WORK. Run it afresh.",
    );
  }
}
