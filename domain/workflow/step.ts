// The time limits of runs that only wait.
import { failure } from '../run/failure';
import type { Wait } from '../run/orchestration';
import { Run } from '../run/run';
import { failedWith } from '../run/status';
import type { RunEnd } from '../run/stored';

/** When a person or a signal is too late. */
export function deadlineOf({ spec, startedAt }: Pick<Run, 'spec' | 'startedAt'>): Date | undefined {
  const seconds = 'timeoutSeconds' in spec ? spec.timeoutSeconds : null;
  return startedAt && seconds !== null ? new Date(Date.parse(startedAt) + seconds * 1000) : undefined;
}

export function msSince(moment: string | null): number {
  return moment ? Date.now() - Date.parse(moment) : 0;
}

/** `end` once the run has waited so long, and until then the time that is left. Null is for ever. */
export function endAfter(
  { startedAt }: Pick<Run, 'startedAt'>,
  seconds: number | null,
  end: RunEnd,
): RunEnd | Wait {
  const waitMs = seconds === null ? null : Math.ceil(seconds * 1000 - msSince(startedAt));
  return waitMs === null || waitMs > 0 ? { waitMs } : end;
}

export function timedOut(cause: string): RunEnd {
  const nextStep = 'Replay the workflow from this node, or give the node a longer timeout.';
  return { ...failedWith(failure('timeout', cause, nextStep)), outcome: 'timeout' };
}

export const UNDECIDED = timedOut('Nobody decided in time');
