import { setTimeout as delay } from 'node:timers/promises';
import { KEPT_DAYS } from '../../domain/trigger/delivery';
import { DAY_MS } from '../../domain/trigger/wall-clock';
import { deleteDeliveriesBefore, selectDue } from '../../store/deliveries';
import type { Services } from '../services';
import { handleDelivery } from './handle';

const POLL_MS = 300;
const MAX_AT_ONCE = 4;

/** One trigger's deliveries are handled one at a time, and beside those of other triggers. */
export async function handleDeliveries(services: Services, signal: AbortSignal): Promise<void> {
  const busy = new Map<string, Promise<void>>();
  while (!signal.aborted) {
    for (const { id, triggerId } of await selectDue(services.db)) {
      if (busy.has(triggerId) || busy.size >= MAX_AT_ONCE) continue;
      const handling = handleDelivery(services, id).catch(async (err: unknown) => {
        services.log.warn({ deliveryId: id, err }, 'A delivery stays pending');
        await delay(POLL_MS);
      });
      busy.set(
        triggerId,
        handling.finally(() => busy.delete(triggerId)),
      );
    }
    await Promise.race([delay(POLL_MS), ...busy.values()]);
  }
}

export async function forgetOldDeliveries({ db }: Services): Promise<void> {
  await deleteDeliveriesBefore(db, new Date(Date.now() - KEPT_DAYS * DAY_MS));
}
