import type { Ending, Wait } from '../../domain/run/orchestration';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import type { Services } from '../services';
import { activateRun, endOrPublish, endUnlessEnded } from './lifecycle';
import { lockAwakeRun } from './progress';
import { typeOf } from './types';
import type { OutsideCall } from './types/type';

/** What a run's Temporal workflow does next. */
export type NextStep = Ending | Wait | 'publish';

/** Ends a run that has no container, if its time has come. A decision or a cancel may have ended it already. */
export async function settleStep(services: Services, runId: string, signal: AbortSignal): Promise<NextStep> {
  const next = await services.db.$transaction(async (tx) => {
    const run = await lockAwakeRun(tx, runId);
    if (run.finishedAt) return { finished: run.status };
    return run.pendingEnd ? 'publish' : settleRun(tx, run);
  });
  if (typeof next !== 'function') return next;

  const answer = await next(services, signal);
  return 'waitMs' in answer ? answer : { finished: await endUnlessEnded(services.db, runId, answer) };
}

/** The caller holds the tree's lock. */
export async function settleRun(tx: Db, run: StoredRun): Promise<NextStep | OutsideCall> {
  const type = typeOf(run);
  if (!run.startedAt) await activateRun(tx, run, type.status);

  const settlement = await type.settle(run, tx);
  if (typeof settlement === 'function' || 'waitMs' in settlement) return settlement;
  const status = await endOrPublish(tx, run, settlement);
  return status === 'publish' ? status : { finished: status };
}
