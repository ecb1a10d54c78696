import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  isCancellation,
} from '@temporalio/workflow';
import type { RunObservation } from '../activities';
import type { RunStatus } from '../domain/status';
import { failureOf } from './activities';

export function observationOf(error: unknown): RunObservation {
  return isCancellation(error) ? { cancelled: true } : { failure: failureOf(error) };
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
