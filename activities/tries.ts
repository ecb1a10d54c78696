// A step that kills or stalls its worker never gets to report that, and would be begun again without end.
import { setTimeout as delay } from 'node:timers/promises';
import type { Context } from '@temporalio/activity';
import { RunFault } from '../domain/run/failure';
import { appendOnce } from '../store/events';
import { loadRun } from '../store/runs';
import { beginSalvage, endSalvage } from '../store/salvages';
import { inspect } from './containers/engine';
import { sandboxOf, type WorkerContext } from './context';

/** So many lost tries need no explanation. A cancelled run gets no more, and any other waits before each. */
const ORDINARY_LOSSES = 3;
const MAX_LOSSES = 12;
const PAUSE_MS = 1000;

/** Temporal's tries at one activity. Each but the first means that a worker was lost in the middle of it. */
export class Tries {
  /** Those that were lost while the agent was working. Heartbeats carry this from one try to the next. */
  #excused: number;

  constructor(private readonly activity: Context) {
    this.#excused = Number(activity.info.heartbeatDetails ?? 0);
  }

  heartbeat(): void {
    this.activity.heartbeat(this.#excused);
  }

  /** Throws if too many have been lost. */
  async admit(context: WorkerContext, runId: string, usesDocker: boolean): Promise<void> {
    const { info, cancellationSignal: signal } = this.activity;
    if (info.attempt > 1 && usesDocker && (await isWorking(context, runId))) {
      this.#excused = info.attempt - 1;
      this.heartbeat();
    }
    const lost = info.attempt - 1 - this.#excused;
    if (lost < ORDINARY_LOSSES) return;
    if (lost >= MAX_LOSSES || (await loadRun(context.db, runId)).cancelRequestedAt) throw lostWorkers(lost);
    // By chance, so that the steps of other runs do not always begin, and die, with the one that is to blame.
    await delay(Math.random() * (lost - ORDINARY_LOSSES) * PAUSE_MS, undefined, { signal });
  }
}

/** While its container runs, a run is healthy whatever becomes of the workers, and its own time limit ends it. */
export async function isWorking(context: WorkerContext, runId: string): Promise<boolean> {
  return (await inspect(sandboxOf(context, runId).container))?.State.Running ?? false;
}

/** The sweep has no Temporal to count for it. False, without a try, once too many have been lost. */
export async function trySalvage(
  { db }: WorkerContext,
  runId: string,
  salvage: () => Promise<boolean>,
): Promise<boolean> {
  if ((await beginSalvage(db, runId)) <= MAX_LOSSES) return salvage().finally(() => endSalvage(db, runId));
  await appendOnce(db, runId, 'not-salvaged', [
    {
      type: 'error',
      text: `The worker died ${MAX_LOSSES} times while saving the work, and tries no more. The run's volume stays for RUNTREE_KEEP_VOLUMES.`,
    },
  ]);
  return false;
}

function lostWorkers(count: number): RunFault {
  return new RunFault(
    'internal_error',
    `A worker died or stalled ${count} times in the same step of this run`,
  );
}
