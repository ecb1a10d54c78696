import { ApplicationFailure, CancellationScope, CancelledFailure } from '@temporalio/workflow';
import type { NextStep, RunObservation, TurnEnd } from '../activities';
import type { Ending, NewChildren, RunRef, TurnRef } from '../domain/run/orchestration';
import { control, failureOf, wasCancelled } from './activities';
import { Alarm } from './alarm';

export function observationOf(error: unknown): RunObservation {
  return wasCancelled(error) ? { cancelled: true } : { failure: failureOf(error) };
}

export async function judge(run: TurnRef, observed: RunObservation): Promise<TurnEnd> {
  const verdict = await CancellationScope.nonCancellable(() => control.finishRun({ ...run, ...observed }));
  return verdict === 'publish' || verdict === 'again' ? verdict : { finished: verdict };
}

/** Publishing holds no slot, and can be cancelled. */
export async function publishIfDue(run: RunRef, verdict: Ending | 'publish'): Promise<Ending> {
  return verdict === 'publish' ? repeatUntilFinished(run, control.publishRun) : verdict;
}

export async function judgeAndPublish(run: RunRef, observed: RunObservation): Promise<Ending> {
  const verdict = await judge(run, observed);
  if (verdict === 'again') throw ApplicationFailure.nonRetryable('Only a turn can be followed by another');
  return publishIfDue(run, verdict);
}

/** Between two calls it sleeps. A signal or the timer only wakes it: Postgres says which came first. */
export async function repeatUntilFinished(
  run: RunRef,
  step: (run: RunRef) => Promise<NextStep>,
): Promise<Ending> {
  try {
    for (const alarm = new Alarm(); ;) {
      const next = await step(run);
      if (next === 'publish') step = control.publishRun;
      else if ('finished' in next) return next;
      else await alarm.wait(next.waitMs);
    }
  } catch (error) {
    return judgeAndPublish(run, observationOf(error));
  }
}

/** Closes the workflow so that Temporal Web shows the run's own status. Returns the workflow's result. */
export function closeAs({ finished: status, next }: Ending): NewChildren | undefined {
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
  return next;
}
