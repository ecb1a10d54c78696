import { msSince } from '../../domain/workflow/step';
import { assignSlots } from '../../store/engines';
import { loadRun, lockRun } from '../../store/runs';
import type { Services } from '../services';
import { requeueRun } from './lifecycle';
import { tellTemporal } from './tell-temporal';

/** Gives free slots to queued runs, and wakes all of them but `awakeRunId`. Returns the engine that that run got. */
export async function handOutSlots(services: Services, awakeRunId?: string): Promise<string | undefined> {
  const slots = await assignSlots(services.db);
  const sleeping = slots.filter(({ runId }) => runId !== awakeRunId);
  await Promise.all(
    sleeping.map(({ runId }) => tellTemporal(services, runId, services.temporal.wake(runId))),
  );
  return slots.find(({ runId }) => runId === awakeRunId)?.engine;
}

export type SlotClaim = { engine: string } | { waitMs: number } | 'queued' | 'finished';

export async function claimSlot(services: Services, runId: string): Promise<SlotClaim> {
  const waitMs = await waitOutLimit(services, runId);
  if (waitMs > 0) return { waitMs };
  await handOutSlots(services, runId);
  const { engine, finishedAt } = await loadRun(services.db, runId);
  if (finishedAt) return 'finished';
  return engine ? { engine } : 'queued';
}

/** How long an attempt has yet to wait for a provider's limit to end. Once it has, the attempt joins the queue. */
async function waitOutLimit({ db }: Services, runId: string): Promise<number> {
  const { status, input } = await loadRun(db, runId);
  if (status !== 'waiting') return 0;
  const waitMs = -msSince(input.recovery?.notBefore ?? null);
  if (waitMs > 0) return waitMs;

  await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (run.status === 'waiting') await requeueRun(tx, run);
  });
  return 0;
}
