// What a person does to one item of a batch.
import { type ItemChanges, mayCancel, mayRetry, maySendBack } from '../../domain/batch/item-actions';
import { conflict, type Refusal } from '../../domain/common/refusal';
import type { Actor } from '../../domain/common/shapes';
import { someOf } from '../../domain/common/text';
import { feedbackOfMessage } from '../../domain/run/feedback';
import type { FollowUpInput } from '../../domain/run/requests';
import type { Run } from '../../domain/run/run';
import { isItemVisit, type StoredRun } from '../../domain/run/stored';
import { findLastVisit, lockLatestBatch } from '../../store/batch-items';
import type { Db } from '../../store/database';
import { insertMessage } from '../../store/messages';
import { setWakeDue } from '../../store/run-state';
import { readRun } from '../../store/runs';
import type { Requester } from '../runs/accept';
import { cancelRuns } from '../runs/lifecycle';
import { tellTemporal } from '../runs/tell-temporal';
import type { Services } from '../services';
import { itemOrRootOf } from '../work/repository';
import { cannotBe, changeItems, standingOf } from './change-items';
import type { Batch } from './enter-item';
import { recordChoice, reopenItem } from './item-rows';
import { readItems } from './read';

const MAX_NAMED_ITEMS = 5;

export interface ItemRef {
  batchId: string;
  key: string;
}

/** The item that a run is a visit of, or is part of. */
export async function findItemOf(db: Db, run: StoredRun): Promise<ItemRef | undefined> {
  const visit = run.parentRunId ? await itemOrRootOf(db, run) : run;
  return isItemVisit(visit) && visit.nodeId ? { batchId: visit.rootRunId, key: visit.nodeId } : undefined;
}

/** Its work is kept, so a message takes it up again. */
export async function cancelItem(services: Services, actor: Actor, { batchId, key }: ItemRef): Promise<Run> {
  const { db, temporal } = services;
  await requireBatch(db, actor, batchId);
  const { id, working } = await db.$transaction(async (tx) => {
    const batch = await lockLatestBatch(tx, batchId);
    const item = standingOf(await readItems(tx, batch.id), key);
    if (batch.finishedAt) {
      throw conflict(`The batch has ended as ${batch.status}, so there is nothing to cancel.`);
    }
    if (!mayCancel(item.state)) throw cannotBe('cancelled', item);
    const visit = await findLastVisit(tx, batch.id, key);
    if (visit && !visit.finishedAt) {
      await cancelRuns(tx, [visit], `Cancellation requested by ${actor.name}`);
      return { id: batch.id, working: visit.id };
    }
    await recordChoice(tx, batch, key, { outcome: 'cancel', decidedBy: actor.name });
    await setWakeDue(tx, [batch.id], true);
    return { id: batch.id };
  });
  await tellTemporal(services, working ?? id, working ? temporal.cancel(working) : temporal.wake(id));
  return readRun(db, actor, id);
}

/** The item starts over, on the present base and in a new conversation. */
export async function retryItem(
  services: Services,
  requester: Requester,
  { batchId, key }: ItemRef,
  changes?: ItemChanges,
): Promise<Run> {
  await requireBatch(services.db, requester, batchId);
  const request = ['retry', batchId, key, changes];
  return changeItems(services, requester, { batchId, request }, (tx, _, items) => {
    const item = standingOf(items, key);
    if (!mayRetry(item.state) && item.state !== 'ready') throw cannotBe('retried', item);
    const choice = { outcome: 'retry', decidedBy: requester.name, output: changes } as const;
    return { keys: [key], add: (batch) => recordChoice(tx, batch, key, choice) };
  });
}

/** A message that the requester brings stays with the new visit, until its agent takes it over. */
export function sendItemBack(
  services: Services,
  { message, ...requester }: Requester,
  { batchId, key }: ItemRef,
  { prompt, budget }: FollowUpInput,
): Promise<Run> {
  const request = ['send back', batchId, key, prompt, budget];
  return changeItems(services, requester, { batchId, request }, (tx, _, items) => {
    const item = standingOf(items, key);
    if (!maySendBack(item.state)) throw cannotBe('sent back', item);
    const feedback = feedbackOfMessage(message?.text ?? prompt, message?.comments);
    const add = async (batch: Batch): Promise<StoredRun> => {
      const visit = await reopenItem(tx, batch, key, { cause: 'message', feedback, changes: { budget } });
      if (message) await insertMessage(tx, visit, { ...message, kind: 'message' });
      return visit;
    };
    return { keys: [key], add, keepsStarters: item.state === 'ready' || item.state === 'published' };
  });
}

/** For words that were sent to a whole batch. */
export async function addressOneItem(db: Db, { id }: Batch): Promise<Refusal> {
  const items = await readItems(db, id);
  if (items.every(({ state }) => state === 'landed')) {
    return conflict('Every item of the batch has landed. For more work, start a new task or batch.');
  }
  const begun = items.flatMap(({ key, runId, state }) => (runId && state !== 'landed' ? { key, runId } : []));
  const named = begun.slice(0, MAX_NAMED_ITEMS);
  const names = named.map(({ key, runId }) => `${key} (run ${runId})`);
  const advice = named.length > 0 ? `: ${someOf(names, begun.length)}` : ', once it has begun';
  return conflict(`A batch has an agent for each item. Write to one of its items${advice}.`).withSteps(
    ...named.map(({ runId }) => ({ action: 'message' as const, runId })),
  );
}

async function requireBatch(db: Db, actor: Actor, runId: string): Promise<void> {
  const { spec } = await readRun(db, actor, runId);
  if (spec.type !== 'batch') throw conflict('The run is not a batch.');
}
