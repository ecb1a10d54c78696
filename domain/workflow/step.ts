// How the nodes that need no container end.
import { failure } from '../run/failure';
import type { Run } from '../run/run';
import type { StepSpec } from '../run/spec';
import { CANCELLED, type Conclusion, failedWith, SUCCEEDED } from '../run/status';
import { type Trail, type Verdict, uncheckedCommit } from './trail';

export type StepEnd = Conclusion & Partial<Pick<Run, 'message' | 'output'>>;

/** The work as it reaches a step. Only an end needs its binding gates. */
interface Work {
  commit: string;
  trail: Trail;
  gates?: Verdict[];
}

/** When a person or a signal is too late. */
export function deadlineOf({ spec, startedAt }: Pick<Run, 'spec' | 'startedAt'>): Date | undefined {
  const seconds = 'timeoutSeconds' in spec ? spec.timeoutSeconds : null;
  return startedAt && seconds !== null ? new Date(Date.parse(startedAt) + seconds * 1000) : undefined;
}

export const UNDECIDED = timedOut('Nobody decided in time');

/** How the step ends now, or how many milliseconds it may still wait. Null is for ever. */
export function settle(
  spec: Exclude<StepSpec, { type: 'checks' }>,
  work: Work,
  elapsedMs: number,
): StepEnd | { waitMs: number | null } {
  const after = (seconds: number | null, end: StepEnd): StepEnd | { waitMs: number | null } => {
    const waitMs = seconds === null ? null : Math.ceil(seconds * 1000 - elapsedMs);
    return waitMs === null || waitMs > 0 ? { waitMs } : end;
  };

  switch (spec.type) {
    case 'wait':
      return after(spec.seconds, SUCCEEDED);
    case 'signal':
      return after(spec.timeoutSeconds, timedOut(`The signal ${spec.signal} did not come in time`));
    case 'human':
      return after(spec.timeoutSeconds, UNDECIDED);
    case 'if':
      return endOfCondition(spec);
    case 'end':
      return endOf(spec, work);
    case 'unresolved':
      return failedWith(failure('internal_error', 'The node has no settings'));
  }
}

export function endOfCondition(spec: Extract<StepSpec, { type: 'if' }>): StepEnd {
  const message = spec.message ?? `\`${spec.expression}\` is false`;
  return spec.holds ? SUCCEEDED : { ...failedWith(failure('condition_false', message)), message };
}

export function timedOut(cause: string): StepEnd {
  const nextStep = 'Replay the workflow from this node, or give the node a longer timeout.';
  return { ...failedWith(failure('timeout', cause, nextStep)), outcome: 'timeout' };
}

function endOf(spec: Extract<StepSpec, { type: 'end' }>, { commit, trail, gates }: Work): StepEnd {
  const { status, message, output, requires, gitWorkflow } = spec;
  const unchecked =
    gitWorkflow !== 'none' || requires ? uncheckedCommit(trail, commit, requires, gates) : null;
  if (unchecked) return failedWith(unchecked);

  const conclusions = {
    succeeded: SUCCEEDED,
    failed: failedWith(failure('ended_as_failed', message ?? 'The workflow ends here as failed')),
    cancelled: CANCELLED,
  };
  return { ...conclusions[status], message, output };
}
