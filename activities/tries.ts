// A step that kills or stalls its worker never gets to report that, and would be begun again without end.
import { setTimeout as delay } from 'node:timers/promises';
import { activityInfo, type Context } from '@temporalio/activity';
import { RunFault } from '../domain/run/failure';
import { appendOnce } from '../store/events';
import { loadRun } from '../store/runs';
import { beginSalvage, endSalvage } from '../store/salvages';
import { inspect } from './containers/engine';
import { sandboxOf, type WorkerContext } from './context';

/** After so many lost tries, a cancelled run gives up, and any other run pauses before each further try. */
const ORDINARY_LOSSES = 3;
const MAX_LOSSES = 12;
const PAUSE_MS = 1000;
const HEARTBEAT_MS = 1000;

interface Counts {
  /** Tries that do not count as lost: they reported their failure, or ended while the agent was working. */
  notLost: number;
  errors: number;
  remoteFaults: number;
}

/** Counts Temporal's tries at one activity. Heartbeats carry the counts from one try to the next. */
export class Tries implements Disposable {
  readonly #counts: Counts;
  readonly #timer = setInterval(() => this.#heartbeat(), HEARTBEAT_MS);

  constructor(private readonly activity: Context) {
    this.#counts = {
      notLost: 0,
      errors: 0,
      remoteFaults: 0,
      ...(activity.info.heartbeatDetails as Partial<Counts>),
    };
  }

  [Symbol.dispose](): void {
    clearInterval(this.#timer);
  }

  /** Adds one, and returns how many there were before. */
  count(what: keyof Counts): number {
    return this.#counts[what]++;
  }

  forgiveErrors(): void {
    this.#counts.errors = 0;
  }

  /** For a try that is about to report its failure, and so is not lost. */
  reportFailure(): void {
    this.count('notLost');
    this.#heartbeat();
  }

  #heartbeat(): void {
    this.activity.heartbeat({ ...this.#counts });
  }

  async refuseIfTooManyLost(context: WorkerContext, runId: string, usesDocker: boolean): Promise<void> {
    const { info, cancellationSignal: signal } = this.activity;
    if (info.attempt > 1 && usesDocker && (await isWorking(context, runId))) {
      this.#counts.notLost = info.attempt - 1;
      this.#heartbeat();
    }
    const lost = info.attempt - 1 - this.#counts.notLost;
    if (lost < ORDINARY_LOSSES) return;
    if (lost >= MAX_LOSSES || (await loadRun(context.db, runId)).cancelRequestedAt) throw lostWorkers(lost);
    // A random pause, so that other runs' steps are not always under way when this one kills the worker.
    await delay(Math.random() * (lost - ORDINARY_LOSSES) * PAUSE_MS, undefined, { signal });
  }
}

export function isFirstTry(): boolean {
  return activityInfo().attempt === 1;
}

/** While its container runs, a run is healthy whatever becomes of the workers, and its own time limit ends it. */
export async function isWorking(context: WorkerContext, runId: string): Promise<boolean> {
  const run = await loadRun(context.db, runId);
  return (await inspect(sandboxOf(context, run).container))?.State.Running ?? false;
}

/** The sweep runs outside Temporal, so Postgres counts its lost tries. Returns false once there are too many. */
export async function trySalvage(
  { db }: WorkerContext,
  runId: string,
  salvage: () => Promise<boolean>,
): Promise<boolean> {
  if ((await beginSalvage(db, runId)) <= MAX_LOSSES) return salvage().finally(() => endSalvage(db, runId));
  const text = `The worker died ${MAX_LOSSES} times while saving the work, and tries no more. The run's volume stays for RUNTREE_KEEP_VOLUMES.`;
  await appendOnce(db, runId, 'not-salvaged', [{ type: 'error', text }]);
  return false;
}

function lostWorkers(count: number): RunFault {
  return new RunFault(
    'internal_error',
    `A worker died or stalled ${count} times in the same step of this run`,
  );
}
