import { assignSlots } from '../store/engines';
import { loadRun } from '../store/runs';
import { deliver } from './deliver';
import type { Services } from './services';

/** Gives free slots to queued runs and wakes them, but for one that is awake already. */
export async function handOutSlots(services: Services, awakeRunId?: string): Promise<void> {
  const sleeping = (await assignSlots(services.db)).filter((runId) => runId !== awakeRunId);
  await Promise.all(sleeping.map((runId) => deliver(services, runId, services.temporal.wake(runId))));
}

export type SlotClaim = { engine: string } | 'queued' | 'finished';

export async function claimSlot(services: Services, runId: string): Promise<SlotClaim> {
  await handOutSlots(services, runId);
  const { engine, finishedAt } = await loadRun(services.db, runId);
  if (finishedAt) return 'finished';
  return engine ? { engine } : 'queued';
}
