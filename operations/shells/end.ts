import { lockRun } from '../../store/runs';
import { cancelRuns } from '../runs/lifecycle';
import { tellTemporal } from '../runs/tell-temporal';
import type { Services } from '../services';

export const CONNECTION_CLOSED = 'The shell is ended, since the connection to its terminal is gone';

/** Cancels a shell that is still open, which keeps its edits. */
export async function endShell(services: Services, runId: string, reason: string): Promise<void> {
  const wasOpen = await services.db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (run.finishedAt ?? run.cancelRequestedAt) return false;
    await cancelRuns(tx, [run], reason);
    return true;
  });
  if (wasOpen) await tellTemporal(services, runId, services.temporal.cancel(runId));
}
