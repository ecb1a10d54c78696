import type { Run } from '../../domain/run/run';

/** Other workspaces' runs move a run's place too, and no change announces them. */
export const PLACE_POLL_MS = 3000;

export function pollWhileQueued(runs: (Run | undefined)[] = []): number | false {
  return runs.some((run) => run?.queue) && PLACE_POLL_MS;
}
