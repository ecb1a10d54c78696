import { setTimeout as delay } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { awakeMs } from '../domain/common/awake-time';
import { RunFault } from '../domain/run/failure';
import { RUN_FAULT, type RunRef } from '../domain/run/orchestration';
import { messageOf } from '../domain/common/text';
import { databaseAnswers, isDatabaseFull } from '../store/database';
import { dockerAnswers, type Engine } from './containers/engine';
import type { WorkerContext } from './context';
import { blameDisk } from './sandbox/full-disk';
import { isWorking, Tries } from './tries';

const HEARTBEAT_MS = 1000;
const RETRY_MS = 500;
/** Errors that no outage explains, in a row, before the run fails. */
const MAX_UNEXPLAINED = 6;
/** A try that followed a working agent for this long was making progress, and what went wrong before it is forgiven. */
const PROGRESS_MS = 30_000;

const PROBE_MS = 5000;
/** A busy engine can be slow to answer for a while. */
const MIN_SILENCE_SECONDS = 15;

type Step<Input, Result> = (input: Input, signal: AbortSignal) => Promise<Result>;

export interface Patience {
  /** How long Docker may be away. Absent for steps that do not use it. */
  dockerSeconds?: number;
}

/**
 * Makes an activity of a step that is safe to repeat. Temporal's retries are for dead workers; errors are
 * retried here, where an outage, which is waited out, can be told from a defect, which must end the run.
 */
export function persistent<Input extends RunRef, Result>(
  context: WorkerContext,
  patience: Patience,
  step: Step<Input, Result>,
): (input: Input) => Promise<Result> {
  return async (input) => {
    const activity = Context.current();
    const tries = new Tries(activity);
    const heartbeat = setInterval(() => tries.heartbeat(), HEARTBEAT_MS);
    try {
      return await retry(context, patience, input.runId, activity.cancellationSignal, async (signal) => {
        await tries.admit(context, input.runId, patience.dockerSeconds !== undefined);
        return step(input, signal);
      });
    } catch (error) {
      activity.cancellationSignal.throwIfAborted();
      if (!(error instanceof RunFault)) throw error;
      throw ApplicationFailure.create({
        type: RUN_FAULT,
        message: error.failure.code,
        details: [error.failure],
        nonRetryable: true,
        category: 'BENIGN',
      });
    } finally {
      clearInterval(heartbeat);
    }
  };
}

async function retry<Result>(
  context: WorkerContext,
  { dockerSeconds }: Patience,
  runId: string,
  signal: AbortSignal,
  attempt: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const { db, engine, log } = context;
  let unexplained = 0;
  for (;;) {
    const began = awakeMs();
    try {
      return await (dockerSeconds === undefined
        ? attempt(signal)
        : whileDockerAnswers(engine, dockerSeconds, signal, attempt));
    } catch (caught) {
      const error = await blameDisk(context, caught);
      if (error instanceof RunFault || signal.aborted) throw error;
      log.warn({ runId, err: error }, 'A step of the run failed');

      if (isDatabaseFull(error)) {
        // Not even the run's failure could be recorded.
        await delay(PROBE_MS, undefined, { signal });
      } else if (!(await databaseAnswers(db))) {
        await waitUntil(() => databaseAnswers(db), Infinity, signal);
      } else if (dockerSeconds !== undefined && !(await dockerAnswers(engine.docker))) {
        const back = await waitUntil(() => dockerAnswers(engine.docker), dockerSeconds, signal);
        if (!back) {
          throw new RunFault('docker_unavailable', `The Docker engine does not answer (${messageOf(error)})`);
        }
      } else {
        const isLong = dockerSeconds !== undefined && awakeMs() - began > PROGRESS_MS;
        unexplained = isLong && (await isWorking(context, runId).catch(() => false)) ? 1 : unexplained + 1;
        if (unexplained === MAX_UNEXPLAINED) throw new RunFault('internal_error', messageOf(error));
        await delay(RETRY_MS * (unexplained - 1), undefined, { signal });
      }
    }
  }
}

/** Calls to an engine that hangs never fail by themselves. */
async function whileDockerAnswers<Result>(
  { docker }: Engine,
  seconds: number,
  signal: AbortSignal,
  attempt: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const ended = new AbortController();
  const watch = async (): Promise<never> => {
    do await delay(PROBE_MS, undefined, { signal: ended.signal });
    while (
      await waitUntil(() => dockerAnswers(docker), Math.max(seconds, MIN_SILENCE_SECONDS), ended.signal)
    );
    throw new RunFault('docker_unavailable', 'The Docker engine hangs');
  };
  return Promise.race([attempt(AbortSignal.any([signal, ended.signal])), watch()]).finally(() =>
    ended.abort(),
  );
}

async function waitUntil(
  condition: () => Promise<boolean>,
  seconds: number,
  signal: AbortSignal,
): Promise<boolean> {
  for (const deadline = awakeMs() + seconds * 1000; awakeMs() < deadline;) {
    await delay(RETRY_MS, undefined, { signal });
    if (await condition()) return true;
  }
  return false;
}
