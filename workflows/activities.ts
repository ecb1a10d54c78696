import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  isCancellation,
  proxyActivities,
} from '@temporalio/workflow';
import type { ControlActivities, SandboxActivities } from '../activities';
import type { TriggerActivities } from '../activities/index';
import type { Failure } from '../domain/run/failure';
import { RUN_FAULT } from '../domain/run/orchestration';

/** After a dead worker, another takes over at once. A try that fails names its own delay, and says when it is the last. */
const OPTIONS: ActivityOptions = {
  heartbeatTimeout: '3s',
  startToCloseTimeout: '30 days',
  retry: { initialInterval: '200ms', maximumInterval: '1s' },
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
};

export const control = proxyActivities<ControlActivities>(OPTIONS);

/** These are brief, and any error of theirs is worth another try, for about a day. */
export const triggers = proxyActivities<TriggerActivities>({
  startToCloseTimeout: '15s',
  retry: { initialInterval: '500ms', maximumInterval: '30s', maximumAttempts: 3000 },
});

export function sandboxOn(taskQueue: string): SandboxActivities {
  // The old follower needs no waiting for: it cannot store a line twice.
  const { followSandbox } = proxyActivities<SandboxActivities>({
    ...OPTIONS,
    taskQueue,
    cancellationType: ActivityCancellationType.TRY_CANCEL,
  });
  // A judged run may have a next turn or a push before it, which must not wait for an engine that has gone.
  const { finishSandbox } = proxyActivities<SandboxActivities>({
    ...OPTIONS,
    taskQueue,
    scheduleToStartTimeout: '10s',
  });
  const { runSandbox, startSandbox, stopSandbox, collectWork, removeSandbox } =
    proxyActivities<SandboxActivities>({ ...OPTIONS, taskQueue });
  return { runSandbox, finishSandbox, startSandbox, followSandbox, stopSandbox, collectWork, removeSandbox };
}

/** A try that fails after a cancel has been asked for gets no further try, and Temporal reports it as a failure. */
export function wasCancelled(error: unknown): boolean {
  return (
    isCancellation(error) || (error instanceof ActivityFailure && error.retryState === 'CANCEL_REQUESTED')
  );
}

/** The failure that an activity ended its run with. Any other error is a defect, and is thrown on. */
export function failureOf(error: unknown): Failure {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  if (cause instanceof ApplicationFailure && cause.type === RUN_FAULT) return cause.details?.[0] as Failure;
  throw error;
}
