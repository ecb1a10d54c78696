import { z } from 'zod';
import { type Failure, isWorkFault } from './failure';

export const RunStatus = z.enum(['queued', 'running', 'waiting', 'succeeded', 'failed', 'cancelled']);
export type RunStatus = z.infer<typeof RunStatus>;

export function isFinal(status: RunStatus): boolean {
  return status === 'succeeded' || status === 'failed' || status === 'cancelled';
}

/** How a run ended. */
export interface Conclusion {
  status: RunStatus;
  outcome: string | null;
  failure: Failure | null;
}

export const SUCCEEDED: Conclusion = { status: 'succeeded', outcome: 'succeeded', failure: null };
export const CANCELLED: Conclusion = { status: 'cancelled', outcome: null, failure: null };

export function failedWith(failure: Failure): Conclusion {
  return { status: 'failed', outcome: isWorkFault(failure.code) ? 'failed' : 'error', failure };
}
