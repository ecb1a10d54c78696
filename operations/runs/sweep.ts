import { tryEach } from '../../domain/common/try-each';
import { failure } from '../../domain/run/failure';
import { isFinal } from '../../domain/run/status';
import type { Turn } from '../../domain/run/turn';
import {
  type OpenRun,
  selectDueOnEngine,
  selectDueWithoutSlot,
  selectRunStates,
} from '../../store/open-runs';
import { setWakeDue } from '../../store/run-state';
import { loadRun } from '../../store/runs';
import type { Services } from '../services';
import { finishRun } from './finish';
import { handOutSlots } from './slots';

const RUNS_AT_ONCE = 5;
/** Until then, a node that Temporal does not know may be about to be started by its parent. */
const NODE_START_MS = 30_000;

/** What the sweep needs of the worker that makes it. */
export interface Salvager {
  /** Stops a run's container on this worker's engine, and keeps what it has printed and changed. */
  salvage: (turn: Turn) => Promise<boolean>;
  /** Starts a job that may take minutes, unless one is under way for that run. */
  inBackground: (runId: string, job: () => Promise<void>) => void;
}

/** Each worker sees to the runs of its own engine, so its cost does not grow with the install. */
export async function sweepEngine(services: Services, salvager: Salvager): Promise<void> {
  await reconcileAll(services, await selectDueOnEngine(services.db, services.settings.engine), salvager);
}

/** One worker sees to the queue, and to the runs that hold no slot. */
export async function sweepInstall(services: Services, salvager: Salvager): Promise<void> {
  await handOutSlots(services);
  await reconcileAll(services, await selectDueWithoutSlot(services.db), salvager);
}

/** Brings Temporal into line with Postgres. */
export function reconcileAll(
  services: Services,
  runs: OpenRun[],
  salvager: Salvager,
  signal?: AbortSignal,
): Promise<void> {
  return tryEach(runs, (run) => reconcile(services, run, salvager), { signal, atOnce: RUNS_AT_ONCE });
}

async function reconcile(services: Services, run: OpenRun, salvager: Salvager): Promise<void> {
  const { db, temporal, settings } = services;
  const state = await temporal.stateOf(run.id);
  if (isFinal(run.status)) return state === 'open' ? temporal.wake(run.id) : setWakeDue(db, [run.id], false);

  switch (state) {
    // Never started, deleted, or lost with Temporal's data. A new start is safe, since every step finds its earlier work.
    case 'missing':
      if (!(await mayBeStartedByParent(services, run))) await temporal.start(run);
      return;
    case 'closed':
      if (!run.engine) return settleTerminated(services, run, salvager);
      // Only its engine's worker can save its work, and that one looks at the runs that are due.
      if (run.engine !== settings.engine) return setWakeDue(db, [run.id], true);
      return salvager.inBackground(run.id, () => settleTerminated(services, run, salvager));
    case 'open':
      if (run.cancelRequestedAt) await temporal.cancel(run.id);
      if (run.wakeDueAt ?? (run.status === 'queued' && run.engine)) await temporal.wake(run.id);
  }
}

async function mayBeStartedByParent({ db }: Services, { parentRunId, createdAt }: OpenRun): Promise<boolean> {
  if (!parentRunId || Date.now() - createdAt.getTime() > NODE_START_MS) return false;
  const [parent] = await selectRunStates(db, [parentRunId]);
  return !parent?.finishedAt;
}

async function settleTerminated(services: Services, run: OpenRun, { salvage }: Salvager): Promise<void> {
  const { finishedAt, pendingEnd, ...stored } = await loadRun(services.db, run.id);
  // The sandbox of a run that has been judged has had its work saved.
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
