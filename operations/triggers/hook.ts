import { Id } from '../../domain/common/shapes';
import { Refusal } from '../../domain/common/refusal';
import type { Delivery } from '../../domain/trigger/delivery';
import { findTrigger, unsealTriggerSecret } from '../../store/triggers';
import type { Services } from '../services';
import type { HookRequest } from './kind';
import { kindOf } from './kinds';
import { recordDelivery, recordRefusedRequest } from './receive';

/** The body is read only once the trigger is known, since its kind sets the size limit. */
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
    const delivery = hook.receive(request, await unsealTriggerSecret(db, secretsKey, trigger));
    await hook.learn?.(services, trigger, delivery);
    return await recordDelivery(services, trigger, delivery, { logsRepeat: true });
  } catch (error) {
    if (error instanceof Refusal) await recordRefusedRequest(services, trigger, error);
    throw error;
  }
}
