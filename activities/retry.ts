import { setTimeout as delay } from 'node:timers/promises';
import { ApplicationFailure, Context } from '@temporalio/activity';
import { awakeMs } from '../domain/common/awake-time';
import { messageOf } from '../domain/common/text';
import { RunFault, TryAgain } from '../domain/run/failure';
import { RUN_FAULT, type RunRef } from '../domain/run/orchestration';
import { databaseAnswers, isDatabaseFull } from '../store/database';
import { loadRun } from '../store/runs';
import { dockerAnswers, type Engine } from './containers/engine';
import type { WorkerContext } from './context';
import { blameDisk } from './sandbox/full-disk';
import { isWorking, Tries } from './tries';

const AT_ONCE_MS = 1;
const LOOK_EVERY_MS = 500;
/** The pauses after errors that no outage explains. One more such error fails the run. */
const ERROR_PAUSES_MS = [200, 500, 1000, 1500, 2000];
/** The same, for an outside service's passing faults. */
const REMOTE_PAUSES_MS = [1000, 4000, 15_000];
/** A try that followed a working agent for this long was making progress, and what went wrong before it is forgiven. */
const PROGRESS_MS = 30_000;

const PROBE_MS = 5000;
/** How long Docker may be away. A run that has done nothing yet should fail soon, and one with work waits out a restart. */
const OUTAGE_SECONDS = { beforeWork: 3, withWork: 20 };
/** A busy engine can be slow to answer for a while. */
const SILENCE_SECONDS = 20;

type Step<Input, Result> = (input: Input, signal: AbortSignal) => Promise<Result>;

interface Needs {
  usesDocker?: boolean;
}

interface FailedTry extends Needs, RunRef {
  tries: Tries;
  isLong: boolean;
  signal: AbortSignal;
}

/**
 * Makes an activity of a step that is safe to repeat. Temporal makes each further try, so Temporal Web shows those that
 * fail. Only the worker can tell an outage, which is waited out, from a defect, which must end the run.
 */
export function retryThroughOutages<Input extends RunRef, Result>(
  context: WorkerContext,
  { usesDocker = false }: Needs,
  step: Step<Input, Result>,
): (input: Input) => Promise<Result> {
  return async (input) => {
    const { runId } = input;
    const { cancellationSignal: signal } = Context.current();
    using tries = new Tries(Context.current());
    const began = awakeMs();
    const attempt = async (watched: AbortSignal): Promise<Result> => {
      await tries.refuseIfTooManyLost(context, runId, usesDocker);
      return step(input, watched);
    };
    try {
      return await (usesDocker ? whileDockerAnswers(context.engine, signal, attempt) : attempt(signal));
    } catch (caught) {
      const error = await blameDisk(context, caught);
      signal.throwIfAborted();
      if (error instanceof RunFault) throw lastTry(error);
      context.log.warn({ runId, err: error }, 'A step of the run failed');

      const isLong = awakeMs() - began > PROGRESS_MS;
      const pauseMs = await pauseAfter(error, context, { runId, tries, usesDocker, isLong, signal });
      if (pauseMs instanceof RunFault) throw lastTry(pauseMs);
      tries.reportFailure();
      // The error's own words may quote a user's text, which Temporal would keep after the run is deleted.
      const message = `${error instanceof TryAgain ? error.fault.failure.code : 'internal_error'}. The worker's log has the cause.`;
      throw ApplicationFailure.create({ message, nextRetryDelay: pauseMs, category: 'BENIGN' });
    }
  };
}

function lastTry({ failure }: RunFault): ApplicationFailure {
  const options = { type: RUN_FAULT, message: failure.code, details: [failure], nonRetryable: true };
  return ApplicationFailure.create({ ...options, category: 'BENIGN' });
}

/** The milliseconds until the next try, or what the run fails with if there is to be none. An outage is waited out first. */
async function pauseAfter(
  error: unknown,
  context: WorkerContext,
  { runId, tries, usesDocker, isLong, signal }: FailedTry,
): Promise<number | RunFault> {
  const { db, engine } = context;
  if (error instanceof TryAgain) {
    const pauseMs = REMOTE_PAUSES_MS[tries.count('remoteFaults')];
    return pauseMs ? Math.max(pauseMs, error.afterSeconds * 1000) : error.fault;
  }
  // Not even the run's failure could be recorded.
  if (isDatabaseFull(error)) return PROBE_MS;
  if (!(await databaseAnswers(db))) {
    await waitUntil(() => databaseAnswers(db), Infinity, signal);
    return AT_ONCE_MS;
  }
  if (usesDocker && !(await dockerAnswers(engine.docker))) {
    const seconds = OUTAGE_SECONDS[(await loadRun(db, runId)).containerId ? 'withWork' : 'beforeWork'];
    if (await waitUntil(() => dockerAnswers(engine.docker), seconds, signal)) return AT_ONCE_MS;
    return new RunFault('docker_unavailable', `The Docker engine does not answer (${messageOf(error)})`);
  }
  if (isLong && usesDocker && (await isWorking(context, runId).catch(() => false))) {
    tries.forgiveErrors();
  }
  return ERROR_PAUSES_MS[tries.count('errors')] ?? new RunFault('internal_error', messageOf(error));
}

/** Calls to an engine that hangs never fail by themselves. */
async function whileDockerAnswers<Result>(
  { docker }: Engine,
  signal: AbortSignal,
  attempt: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const ended = new AbortController();
  const watch = async (): Promise<never> => {
    do await delay(PROBE_MS, undefined, { signal: ended.signal });
    while (await waitUntil(() => dockerAnswers(docker), SILENCE_SECONDS, ended.signal));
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
    await delay(LOOK_EVERY_MS, undefined, { signal });
    if (await condition()) return true;
  }
  return false;
}
