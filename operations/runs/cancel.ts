import { conflict } from '../../domain/common/refusal';
import type { Actor } from '../../domain/common/shapes';
import type { Run } from '../../domain/run/run';
import { isFinal } from '../../domain/run/status';
import { loadRun, lockRun, readRun } from '../../store/runs';
import { cancelItem, findItemOf } from '../batches/item-actions';
import type { Services } from '../services';
import { cancelRuns } from './lifecycle';
import { tellTemporal } from './tell-temporal';

/** Cancels the run, or the attempt that has taken over from it, and all below it. */
export async function cancelRun(services: Services, actor: Actor, runId: string): Promise<Run> {
  const { db, temporal } = services;
  const { finishedAt, cancelRequestedAt, continuedInRunId: next } = await readRun(db, actor, runId);
  // An item that is ready, or is at another step, is still at work as far as its batch goes.
  const item = finishedAt && !cancelRequestedAt && !next && (await findItemOf(db, await loadRun(db, runId)));
  if (item) {
    await cancelItem(services, actor, item);
    return readRun(db, actor, runId);
  }

  const continuedInRunId = await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (run.cancelRequestedAt ?? run.continuedInRunId) return run.continuedInRunId;
    if (isFinal(run.status)) {
      throw conflict(`The run has already ended as ${run.status}, so there is nothing to cancel.`);
    }
    await cancelRuns(tx, [run], `Cancellation requested by ${actor.name}`);
    return null;
  });
  if (continuedInRunId) return cancelRun(services, actor, continuedInRunId);

  await tellTemporal(services, runId, temporal.cancel(runId));
  return readRun(db, actor, runId);
}

/** Records a cancellation that began in Temporal. */
export async function recordCancellation({ db }: Services, runId: string): Promise<void> {
  await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (!run.cancelRequestedAt && !run.finishedAt) {
      await cancelRuns(tx, [run], 'Cancellation requested in Temporal');
    }
  });
}
