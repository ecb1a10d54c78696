import { scheduleAligner } from '../operations/triggers/align-schedules';
import { forgetOldDeliveries, handleDeliveries } from '../operations/triggers/inbox';
import { watchMailboxes } from '../operations/triggers/watch-mailboxes';
import { whileLeading } from '../store/leader';
import type { WorkerContext } from '../activities/context';
import type { Duties } from './repeat';

export function triggerDuties(context: WorkerContext, signal: AbortSignal): Duties {
  const { databaseUrl = '' } = context.settings;
  return {
    deliveries: () =>
      whileLeading(databaseUrl, 'deliveries', signal, (led) => handleDeliveries(context, led)),
    deliveryLog: () => forgetOldDeliveries(context),
    mailboxes: () => whileLeading(databaseUrl, 'mailboxes', signal, (led) => watchMailboxes(context, led)),
    schedules: scheduleAligner(context),
  };
}
