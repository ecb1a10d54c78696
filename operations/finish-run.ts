import type { RunEvent } from '../domain/event';
import { type Failure, failure } from '../domain/failure';
import type { Run } from '../domain/run';
import { type ContainerExit, Ending } from '../domain/sandbox';
import { isFinal, type RunStatus } from '../domain/status';
import { AgentReport, type Evidence, judge, outcomeOf } from '../domain/verdict';
import type { Db } from '../store/database';
import { appendOnce, findLastEvent } from '../store/events';
import { lockRun, markFinished, type RunEnd } from '../store/runs';
import type { Services } from './services';
import { handOutSlots } from './slots';

/** What the workflow saw. The rest of the evidence is in the run's log. */
export interface RunObservation {
  exit?: ContainerExit;
  failure?: Failure;
  cancelled?: boolean;
}

export async function finishRun(
  services: Services,
  runId: string,
  observed: RunObservation,
): Promise<RunStatus> {
  const status = await services.db.$transaction((tx) => recordEnd(tx, runId, observed));
  services.log.info({ runId, status }, 'Run finished');
  await handOutSlots(services);
  return status;
}

/** The one place where a run becomes final. A cancellation that was accepted before this wins. */
export async function recordEnd(tx: Db, runId: string, observed: RunObservation): Promise<RunStatus> {
  const run = await lockRun(tx, runId);
  if (isFinal(run.status)) return run.status;

  const result = resultOf(await findLastEvent(tx, runId, 'result'));
  const ending = Ending.safeParse((await findLastEvent(tx, runId, 'exit'))?.data).data;
  const end: RunEnd = {
    ...conclude(run, observed, { result, ending }),
    output: result?.failureCode === null ? result.text : null,
    costUsd: run.spec.agent === 'command' ? 0 : (result?.costUsd ?? null),
  };

  const data = { status: end.status, outcome: end.outcome, failure: end.failure };
  await appendOnce(tx, runId, 'finished', [{ type: 'status', text: describe(end), data }]);
  await markFinished(tx, runId, end);
  return end.status;
}

type Conclusion = Pick<Run, 'status' | 'outcome' | 'failure'>;

function conclude(
  run: Run,
  observed: RunObservation,
  logged: Pick<Evidence, 'result' | 'ending'>,
): Conclusion {
  if (observed.cancelled || run.cancelRequestedAt)
    return { status: 'cancelled', outcome: null, failure: null };

  const { exit } = observed;
  const fault = exit
    ? (judge({ spec: run.spec, exit, ...logged }) ?? observed.failure ?? null)
    : (observed.failure ?? failure('internal_error', 'The run ended before its container did'));
  return { status: fault ? 'failed' : 'succeeded', outcome: outcomeOf(fault, run.changes), failure: fault };
}

function resultOf(event: RunEvent | null): Evidence['result'] {
  const report = AgentReport.safeParse(event?.data).data;
  return event && report ? { ...report, text: event.text } : undefined;
}

function describe({ status, outcome, failure }: Conclusion): string {
  if (failure) return `Failed (${failure.code}): ${failure.message}`;
  if (status === 'cancelled') return 'Cancelled';
  return outcome === 'unchanged' ? 'Succeeded, and changed nothing' : 'Succeeded';
}
