import { Id } from '../../domain/common/shapes';
import { Refusal } from '../../domain/common/refusal';
import type { Delivery } from '../../domain/trigger/delivery';
import { findTrigger, unsealTriggerSecret } from '../../store/triggers';
import type { Services } from '../services';
import type { HookRequest } from './kind';
import { kindOf } from './kinds';
import { recordDelivery, recordRefusal } from './receive';

/** A sender that keeps making one mistake gets one line of the log in this time. */
const SAME_REFUSAL_MS = 10 * 60_000;

/** No body is read for an address that is not a hook's. */
export async function receiveHook(
  services: Services,
  triggerId: string,
  read: (maxBytes: number) => Promise<HookRequest>,
): Promise<Delivery> {
  const { db, secretsKey } = services;
  const trigger = Id.safeParse(triggerId).success ? await findTrigger(db, triggerId) : null;
  const hook = trigger && kindOf(trigger).hook;
  if (!hook) throw new Refusal('not_found', 'No trigger has this address.');

  try {
    const request = await read(hook.maxBytes);
    const arrival = hook.receive(request, await unsealTriggerSecret(db, secretsKey, trigger));
    return await recordDelivery(services, trigger, arrival);
  } catch (error) {
    if (error instanceof Refusal) {
      const key = `${Math.floor(Date.now() / SAME_REFUSAL_MS)}:${error.message}`;
      await recordRefusal(services, trigger, { key, summary: 'One or more requests', reason: error.message });
    }
    throw error;
  }
}
