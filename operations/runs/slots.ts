import { msSince } from '../../domain/workflow/step';
import { assignSlots } from '../../store/engines';
import { loadRun, lockRun } from '../../store/runs';
import { closeAtDeadline } from '../messages/questions';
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

export type SlotClaim = { engine: string; turn: number } | { waitMs: number } | 'queued' | 'finished';

export async function claimSlot(services: Services, runId: string): Promise<SlotClaim> {
  const waitMs = await waitUntilDue(services, runId);
  if (waitMs > 0) return { waitMs };
  await handOutSlots(services, runId);
  const { engine, turn, finishedAt } = await loadRun(services.db, runId);
  if (finishedAt) return 'finished';
  return engine ? { engine, turn } : 'queued';
}

/** How long a run has yet to wait for an answer, or for a provider's limit to end. Once it has, it joins the queue or fails. */
async function waitUntilDue({ db }: Services, runId: string): Promise<number> {
  if ((await loadRun(db, runId)).status !== 'waiting') return 0;
  return db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    const { status, question, input } = run;
    if (status !== 'waiting') return 0;
    const waitMs = -msSince(question?.deadline ?? input.recovery?.notBefore ?? null);
    if (waitMs <= 0) await (question ? closeAtDeadline(tx, run, question) : requeueRun(tx, run));
    return waitMs;
  });
}
