import type { RunEvent } from '../../domain/run/event';
import { type Failure, failure, isInterruption } from '../../domain/run/failure';
import { summarizeLeftAside } from '../../domain/run/left-aside';
import { type ContainerExit, Ending } from '../../domain/sandbox/sandbox';
import type { SandboxSpec } from '../../domain/run/spec';
import { CANCELLED, failedWith, isFinal, type RunStatus, SUCCEEDED } from '../../domain/run/status';
import { AgentReport, type Evidence, judge } from '../../domain/run/verdict';
import { readAnswer } from '../../domain/workflow/output-schema';
import { loadUnfinishedBelow } from '../../store/children';
import type { Db } from '../../store/database';
import { findLastEvent } from '../../store/events';
import { selectLeftAside } from '../../store/left-aside';
import type { RunEnd } from '../../store/run-state';
import { loadRun, lockRun, type StoredRun } from '../../store/runs';
import { deliver } from './tell-temporal';
import { cancelRuns, endRun } from './lifecycle';
import { recoverRun } from './recover';
import type { Services } from '../services';
import { handOutSlots } from './slots';

/** What the workflow saw. The rest of the evidence is in the run's log. */
export interface RunObservation {
  exit?: ContainerExit;
  failure?: Failure;
  cancelled?: boolean;
  message?: string;
}

/** Gives a run its verdict. A cancellation that was accepted before this wins. */
export async function finishRun(
  services: Services,
  runId: string,
  observed: RunObservation,
): Promise<RunStatus> {
  const { db, temporal, log } = services;
  const { status, continuedInRunId, ...end } = await db.$transaction(async (tx): Promise<RunEnd> => {
    const run = await lockRun(tx, runId);
    if (isFinal(run.status)) return run;

    const end = await endOf(tx, run, observed);
    if (run.spec.type === 'workflow') {
      await cancelRuns(tx, await loadUnfinishedBelow(tx, run), 'The workflow has ended');
    }
    await endRun(tx, run, end);
    return end;
  });
  log.info({ runId, status, code: end.failure?.code }, 'Run finished');

  // A node's next attempt is started by its parent.
  const next = continuedInRunId ? await loadRun(db, continuedInRunId) : undefined;
  if (next && !next.parentRunId) await deliver(services, next.id, temporal.start(next));
  await handOutSlots(services);
  return status;
}

async function endOf(tx: Db, { spec, ...run }: StoredRun, observed: RunObservation): Promise<RunEnd> {
  const cancelled = observed.cancelled ?? run.cancelRequestedAt;
  if (spec.type !== 'sandbox') return cancelled ? CANCELLED : failedWith(faultOf(observed));
  const end = await sandboxEnd(tx, { ...run, spec }, observed);
  return cancelled ? { ...end, ...CANCELLED } : recoverRun(tx, { ...run, spec }, end);
}

export async function sandboxEnd(
  tx: Db,
  run: StoredRun<SandboxSpec>,
  observed: RunObservation,
): Promise<RunEnd> {
  const { spec } = run;
  const { exit } = observed;
  const result = resultOf(await findLastEvent(tx, run.id, 'result'));
  const ending = endingOf(await findLastEvent(tx, run.id, 'exit'));
  const answer = readAnswer(
    spec.outputSchema,
    run.output,
    result?.failureCode === null ? result.text : undefined,
  );
  const facts = { output: answer.output, exitCode: exit?.exitCode, message: observed.message };

  const verdict =
    exit && judge({ spec, exit, result, ending, halt: run.halt, changed: Boolean(run.changes?.files) });
  // An interruption would be continued as if its work had been kept.
  const cause = verdict && isInterruption(verdict.code) ? (observed.failure ?? verdict) : verdict;
  const fault = exit ? (cause ?? observed.failure ?? answer.failure) : faultOf(observed);
  if (!fault) {
    const leftAside = (await selectLeftAside(tx, run.id)).filter(({ runId }) => runId === run.id);
    return {
      ...facts,
      ...SUCCEEDED,
      message: [observed.message, summarizeLeftAside(leftAside)].filter(Boolean).join(' ') || undefined,
      ...(!spec.readOnly && !spec.merge && !run.changes?.files && { outcome: 'unchanged' }),
    };
  }
  const timedOut = run.kind === 'gate' && ['timeout', 'idle_timeout'].includes(fault.code);
  return { ...facts, ...failedWith(fault), ...(timedOut && { outcome: 'timeout' }) };
}

function faultOf(observed: RunObservation): Failure {
  return observed.failure ?? failure('internal_error', 'The run ended without a verdict');
}

function resultOf(event: RunEvent | null): Evidence['result'] {
  const report = AgentReport.safeParse(event?.data).data;
  return event && report ? { ...report, text: event.text } : undefined;
}

function endingOf(event: RunEvent | null): Ending | undefined {
  return Ending.safeParse({ ...event?.data, detail: event?.text }).data;
}
