import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  isCancellation,
} from '@temporalio/workflow';
import type { RunObservation } from '../activities';
import type { RunRef } from '../domain/run/orchestration';
import type { RunStatus } from '../domain/run/status';
import { control, failureOf } from './activities';
import { Alarm } from './alarm';

export function observationOf(error: unknown): RunObservation {
  return isCancellation(error) ? { cancelled: true } : { failure: failureOf(error) };
}

/** Gives the run its verdict. A task that publishes may first have to wait out its forge's rate limit. */
export async function finish(run: RunRef & RunObservation): Promise<RunStatus> {
  for (const alarm = new Alarm(); ;) {
    const result = await control.finishRun(run);
    if (typeof result === 'string') return result;
    await alarm.wait(result.waitMs);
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
