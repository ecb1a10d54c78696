import { msSince } from '../../domain/workflow/step';
import { assignSlots } from '../../store/engines';
import { readSlotState } from '../../store/open-runs';
import { lockRun } from '../../store/runs';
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

/** A run that gets its slot from somebody else meanwhile, or is ended, is woken and asks again. */
export async function claimSlot(services: Services, runId: string): Promise<SlotClaim> {
  const { status, turn, finishedAt, ...held } = await readSlotState(services.db, runId);
  if (finishedAt) return 'finished';
  if (status === 'waiting') {
    const waitMs = await waitUntilDue(services, runId);
    return waitMs > 0 ? { waitMs } : claimSlot(services, runId);
  }
  const engine = held.engine ?? (await handOutSlots(services, runId));
  return engine ? { engine, turn } : 'queued';
}

/** How long a run has yet to wait for an answer, or for a provider's limit to end. Once it has, it joins the queue or fails. */
async function waitUntilDue({ db }: Services, runId: string): Promise<number> {
  return db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    const { status, question, input } = run;
    if (status !== 'waiting') return 0;
    const waitMs = -msSince(question?.deadline ?? input.recovery?.notBefore ?? null);
    if (waitMs <= 0) await (question ? closeAtDeadline(tx, run, question) : requeueRun(tx, run));
    return waitMs;
  });
}
