import { CANCELLED, failedWith, RunStatus } from '../../domain/run/status';
import type { StoredRun } from '../../domain/run/stored';
import { loadUnfinishedBelow } from '../../store/children';
import type { Db } from '../../store/database';
import { loadRun, lockRun } from '../../store/runs';
import { endIfLanded } from '../landing/advance';
import type { Services } from '../services';
import { judgeShell } from '../shells/judge';
import { cancelRuns, endOrPublish } from './lifecycle';
import { recoverRun } from './recover';
import { handOutSlots } from './slots';
import { tellTemporal } from './tell-temporal';
import { afterTurn } from './turns';
import { typeOf } from './types';
import { failureIn, type Judgement, type RunObservation } from './types/type';

export type Verdict = RunStatus | 'publish' | 'again';

/** Judges a run by what its Temporal workflow saw. It stays open if its work is to be published first, or it goes on in another turn. */
export async function finishRun(
  services: Services,
  runId: string,
  observed: RunObservation,
): Promise<Verdict> {
  const { db, temporal, log } = services;
  // Only a sandbox exits, and it lands nothing.
  if (!observed.exit) await endIfLanded(services, runId);
  const { status, end } = await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (run.finishedAt) return { status: run.status, end: run };
    // An earlier try at this step has ended the turn.
    if (observed.turn && observed.turn < run.turn) return { status: 'again' as const };

    const verdict = await judge(tx, run, observed);
    const isAgent = run.type === 'sandbox' && run.kind === 'agent';
    const end = isAgent ? await afterTurn(tx, run, observed, verdict) : verdict;
    if (end === 'again') return { status: end };
    if (run.executor === 'workflowRun') {
      await cancelRuns(tx, await loadUnfinishedBelow(tx, run), 'The workflow has ended');
    }
    return { status: await endOrPublish(tx, run, end), end };
  });
  if (end && status !== 'publish') log.info({ runId, status, code: end.failure?.code }, 'Run finished');

  // A node's next attempt is started by its parent.
  const next = end?.continuedInRunId ? await loadRun(db, end.continuedInRunId) : undefined;
  if (next && !next.parentRunId) await tellTemporal(services, next.id, temporal.start(next));
  await handOutSlots(services);
  return status;
}

/** A cancellation that was accepted before this wins. */
async function judge(tx: Db, run: StoredRun, observed: RunObservation): Promise<Judgement> {
  const byType = async (seen: RunObservation): Promise<Judgement> =>
    (await typeOf(run).judge?.(run, tx, seen)) ?? failedWith(failureIn(seen));
  const end = await (run.kind === 'shell' ? judgeShell(observed, byType) : byType(observed));
  if (observed.cancelled ?? run.cancelRequestedAt) return { ...end, ...CANCELLED, publish: false };
  return recoverRun(tx, run, end);
}
