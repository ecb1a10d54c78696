import { failure } from '../domain/failure';
import { isFinal } from '../domain/status';
import { type OpenRun, selectDueRuns, selectOpenRuns, selectRunStates } from '../store/open-runs';
import { setWakeDue } from '../store/run-state';
import { loadRun } from '../store/runs';
import { finishRun } from './finish-run';
import type { Services } from './services';
import { handOutSlots } from './slots';

const RUNS_PER_PASS = 50;

/** Stops a run's container on this worker's engine, and keeps what it has printed and changed. */
type Salvage = (runId: string) => Promise<unknown>;

/**
 * Makes one pass that brings Temporal into line with Postgres. Each pass takes the runs that are due and
 * the next few of the others, so its cost does not grow with the number that wait.
 */
export function runSweeper(services: Services, salvage: Salvage): () => Promise<void> {
  let position = 0n;

  return async () => {
    await handOutSlots(services);
    const next = await selectOpenRuns(services.db, position, RUNS_PER_PASS);
    position = next[RUNS_PER_PASS - 1]?.position ?? 0n;

    const runs = new Map([...(await selectDueRuns(services.db)), ...next].map((run) => [run.id, run]));
    for (const run of runs.values()) await reconcile(services, run, salvage);
  };
}

async function reconcile(services: Services, run: OpenRun, salvage: Salvage): Promise<void> {
  const { db, temporal } = services;
  const state = await temporal.stateOf(run.id);
  if (isFinal(run.status)) return state === 'open' ? temporal.wake(run.id) : setWakeDue(db, [run.id], false);

  switch (state) {
    // Never delivered, or lost with Temporal's data. Every activity finds its own earlier work.
    case 'missing':
      if (!run.parentRunId) return temporal.start(run);
      return adoptIfOrphaned(services, run, run.parentRunId);
    case 'closed':
      return settleTerminated(services, run, salvage);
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

async function settleTerminated(services: Services, run: OpenRun, salvage: Salvage): Promise<void> {
  const { engine, finishedAt } = await loadRun(services.db, run.id);
  if (finishedAt || (engine && engine !== services.settings.engine)) return;

  if (engine) await salvage(run.id);
  await finishRun(services, run.id, {
    failure: failure('terminated', "The run's workflow was terminated in Temporal"),
  });
}
