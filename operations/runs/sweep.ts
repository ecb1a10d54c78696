import { failure } from '../../domain/run/failure';
import { isFinal } from '../../domain/run/status';
import type { Turn } from '../../domain/run/turn';
import type { Db } from '../../store/database';
import {
  type OpenRun,
  type Pace,
  selectDueRuns,
  selectOpenRuns,
  selectRunStates,
} from '../../store/open-runs';
import { setWakeDue } from '../../store/run-state';
import { loadRun } from '../../store/runs';
import type { Services } from '../services';
import { finishRun } from './finish';
import { handOutSlots } from './slots';

const ACTIVE_RUNS_PER_PASS = 50;
/** Few, since thousands may wait for days. A decision marks its run as due, which is looked at anyway. */
const PARKED_RUNS_PER_PASS = 5;

/** What the sweep needs of the worker that makes it. */
export interface Salvager {
  /** Stops a run's container on this worker's engine, and keeps what it has printed and changed. */
  salvage: (turn: Turn) => Promise<boolean>;
  /** Starts a job that may take minutes, unless one is under way for that run. */
  inBackground: (runId: string, job: () => Promise<void>) => void;
}

/**
 * Makes one pass that brings Temporal into line with Postgres. Each pass takes the runs that are due and
 * the next few of the others, so its cost does not grow with the number that wait.
 */
export function runSweeper(services: Services, salvager: Salvager): () => Promise<void> {
  const { db } = services;
  const nextActive = inTurns(db, 'active', ACTIVE_RUNS_PER_PASS);
  const nextParked = inTurns(db, 'parked', PARKED_RUNS_PER_PASS);

  return async () => {
    await handOutSlots(services);
    const found = [...(await selectDueRuns(db)), ...(await nextActive()), ...(await nextParked())];
    const runs = new Map(found.map((run) => [run.id, run]));
    const errors: unknown[] = [];
    for (const run of runs.values()) {
      await reconcile(services, run, salvager).catch((error: unknown) => errors.push(error));
    }
    // Only now, so that one run's error holds up no other run.
    if (errors.length > 0) throw errors[0];
  };
}

/** Each call gives the next few runs, and starts again after the last. */
function inTurns(db: Db, pace: Pace, count: number): () => Promise<OpenRun[]> {
  let position = 0n;
  return async () => {
    const runs = await selectOpenRuns(db, pace, position, count);
    position = runs[count - 1]?.position ?? 0n;
    return runs;
  };
}

async function reconcile(services: Services, run: OpenRun, salvager: Salvager): Promise<void> {
  const { db, temporal } = services;
  const state = await temporal.stateOf(run.id);
  if (isFinal(run.status)) return state === 'open' ? temporal.wake(run.id) : setWakeDue(db, [run.id], false);

  switch (state) {
    // Never started, or lost with Temporal's data. A new start is safe, since every step finds its earlier work.
    case 'missing':
      if (!run.parentRunId) return temporal.start(run);
      return adoptIfOrphaned(services, run, run.parentRunId);
    case 'closed':
      return salvager.inBackground(run.id, () => settleTerminated(services, run, salvager));
    case 'open':
      if (run.cancelRequestedAt) await temporal.cancel(run.id);
      if (run.wakeDueAt ?? (run.status === 'queued' && run.engine)) await temporal.wake(run.id);
  }
}

/** A node is started by its parent, unless that has ended. */
async function adoptIfOrphaned({ db, temporal }: Services, run: OpenRun, parentRunId: string): Promise<void> {
  const [parent] = await selectRunStates(db, [parentRunId]);
  if (parent?.finishedAt) await temporal.start(run);
}

async function settleTerminated(services: Services, run: OpenRun, { salvage }: Salvager): Promise<void> {
  const { finishedAt, pendingEnd, ...stored } = await loadRun(services.db, run.id);
  // The sandbox of a run that has been judged is gone.
  const engine = pendingEnd ? null : stored.engine;
  if (finishedAt || (engine && engine !== services.settings.engine)) return;

  try {
    if (engine) await salvage(stored);
  } finally {
    // A sandbox that is left is tried again, as that of any finished run is.
    await finishRun(services, run.id, {
      failure: failure('terminated', "The run's workflow was terminated in Temporal"),
    });
  }
}
