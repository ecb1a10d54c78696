import { ApplicationFailure, CancellationScope, CancelledFailure } from '@temporalio/workflow';
import type { NextStep, RunObservation, Verdict } from '../activities';
import type { RunRef, TurnRef } from '../domain/run/orchestration';
import type { RunStatus } from '../domain/run/status';
import { control, failureOf, wasCancelled } from './activities';
import { Alarm } from './alarm';

export function observationOf(error: unknown): RunObservation {
  return wasCancelled(error) ? { cancelled: true } : { failure: failureOf(error) };
}

export function judge(run: TurnRef, observed: RunObservation): Promise<Verdict> {
  return CancellationScope.nonCancellable(() => control.finishRun({ ...run, ...observed }));
}

/** Publishing holds no slot, and can be cancelled. */
export async function publishIfDue(run: RunRef, verdict: RunStatus | 'publish'): Promise<RunStatus> {
  return verdict === 'publish' ? repeatUntilFinished(run, control.publishRun) : verdict;
}

export async function judgeAndPublish(run: RunRef, observed: RunObservation): Promise<RunStatus> {
  const verdict = await judge(run, observed);
  if (verdict === 'again') throw ApplicationFailure.nonRetryable('Only a turn can be followed by another');
  return publishIfDue(run, verdict);
}

/** Between two calls it sleeps. A signal or the timer only wakes it: Postgres says which came first. */
export async function repeatUntilFinished(
  run: RunRef,
  step: (run: RunRef) => Promise<NextStep>,
): Promise<RunStatus> {
  try {
    for (const alarm = new Alarm(); ;) {
      const next = await step(run);
      if (next === 'publish') step = control.publishRun;
      else if ('finished' in next) return next.finished;
      else await alarm.wait(next.waitMs);
    }
  } catch (error) {
    return judgeAndPublish(run, observationOf(error));
  }
}

/** Closes the workflow so that Temporal Web shows the run's own status. */
export function closeAs(status: RunStatus): void {
  if (status === 'failed') {
    throw ApplicationFailure.create({
      type: 'RunFailed',
      nonRetryable: true,
      category: 'BENIGN',
      message: 'The run failed',
    });
  }
  if (status === 'cancelled' && CancellationScope.current().consideredCancelled) {
    throw new CancelledFailure('The run was cancelled');
  }
}
