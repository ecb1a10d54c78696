import type { Run } from './run';

/** A run whose status, cost or log has changed. */
export type RunChange = Pick<Run, 'id' | 'rootRunId' | 'status' | 'totalCostUsd'>;

/** What a client should read again. */
export interface Changes {
  everything: boolean;
  runs: RunChange[];
}

/** A stream of changes is never quiet for longer, so silence means that it is broken. */
export const HEARTBEAT_MS = 5000;
