import type { Actor } from '../domain/common';
import { conflict } from '../domain/refusal';
import type { Run } from '../domain/run';
import { isFinal } from '../domain/status';
import { appendOnce } from '../store/events';
import { lockRun, markCancelRequested, readRun } from '../store/runs';
import { deliver } from './deliver';
import { recordEnd } from './finish-run';
import type { Services } from './services';

export async function cancelRun(services: Services, actor: Actor, runId: string): Promise<Run> {
  const { db, temporal } = services;
  await readRun(db, actor, runId);

  await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (run.cancelRequestedAt) return;
    if (isFinal(run.status))
      throw conflict(`The run has already ended as ${run.status}, so there is nothing to cancel.`);

    await markCancelRequested(tx, runId);
    await appendOnce(tx, runId, 'cancel', [
      { type: 'notice', text: `Cancellation requested by ${actor.name}` },
    ]);
    // Nothing has started, so nothing needs a worker to stop it.
    if (run.status === 'queued') await recordEnd(tx, runId, { cancelled: true });
  });

  await deliver(services, runId, temporal.cancel(runId));
  return readRun(db, actor, runId);
}
