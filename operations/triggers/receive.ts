// Deliveries are verified and stored here, and handled later.
import { storableJson } from '../../domain/common/json';
import { invalid, Refusal } from '../../domain/common/refusal';
import {
  type NewDelivery,
  type Delivery,
  MAX_DELIVERIES_PER_MINUTE,
  MAX_LOGGED_REFUSALS_PER_HOUR,
} from '../../domain/trigger/delivery';
import { insertAttachment } from '../../store/attachments';
import { addRepeat, countRecent, findDeliveryByKey, insertDelivery } from '../../store/deliveries';
import { announceWorkspace } from '../../store/run-changes';
import { lockTrigger, type StoredTrigger } from '../../store/triggers';
import type { Services } from '../services';

export const RATE_WINDOW_MS = 60_000;
const HOUR_MS = 3_600_000;
/** Requests that are refused for the same reason are logged once in this time. */
const SAME_REFUSAL_MS = 10 * 60_000;

/**
 * For a key that has come before, returns the delivery that brought it.
 * `logsRepeat` is for a sender's requests. Any other repeat is Runtree's own retry, which is of no interest to users.
 */
export async function recordDelivery(
  { db }: Services,
  trigger: StoredTrigger,
  { files = [], ...delivery }: NewDelivery,
  { logsRepeat = false } = {},
): Promise<Delivery> {
  const payload = storableJson(
    delivery.payload,
    (text) => text,
    () => {
      throw invalid('body', 'must be nested at most 32 deep');
    },
  );
  return db.$transaction(async (tx) => {
    await lockTrigger(tx, trigger);
    const earlier = delivery.key !== undefined && (await findDeliveryByKey(tx, trigger.id, delivery.key));
    if (earlier && logsRepeat) {
      await addRepeat(tx, earlier.id);
      await announceWorkspace(tx, trigger);
    }
    if (earlier) return earlier;
    if ((await countRecent(tx, trigger.id, 'accepted', RATE_WINDOW_MS)) >= MAX_DELIVERIES_PER_MINUTE) {
      throw new Refusal(
        'too_many',
        `A trigger takes ${MAX_DELIVERIES_PER_MINUTE} deliveries a minute. Send it later.`,
      );
    }

    const attachmentIds: string[] = [];
    for (const { name, content } of files) {
      attachmentIds.push((await insertAttachment(tx, trigger, name, [content])).id);
    }
    await announceWorkspace(tx, trigger);
    return insertDelivery(tx, { ...delivery, triggerId: trigger.id, payload, attachmentIds });
  });
}

export function recordRefusedRequest(
  services: Services,
  trigger: StoredTrigger,
  { message }: Refusal,
): Promise<void> {
  const key = `${Math.floor(Date.now() / SAME_REFUSAL_MS)}:${message}`;
  return recordRefusal(services, trigger, { key, summary: 'One or more requests', reason: message });
}

/** Anyone can cause these, so they hold nothing of what was sent, and only so many are logged. */
export async function recordRefusal(
  { db }: Services,
  trigger: StoredTrigger,
  refusal: { key: string; summary: string; reason: string },
): Promise<void> {
  const key = `refused:${refusal.key}`;
  if (await findDeliveryByKey(db, trigger.id, key)) return;
  await db.$transaction(async (tx) => {
    await lockTrigger(tx, trigger);
    const isFull = (await countRecent(tx, trigger.id, 'refused', HOUR_MS)) >= MAX_LOGGED_REFUSALS_PER_HOUR;
    if (isFull || (await findDeliveryByKey(tx, trigger.id, key))) return;
    await insertDelivery(tx, { ...refusal, key, triggerId: trigger.id, status: 'refused' });
    await announceWorkspace(tx, trigger);
  });
}
