import type { Scope } from '../../domain/common/shapes';
import type { Page } from '../../domain/common/page';
import type { Delivery, DeliveryQuery } from '../../domain/trigger/delivery';
import { nextTime } from '../../domain/trigger/schedule';
import { describeTrigger, type Trigger, type TriggerQuery } from '../../domain/trigger/trigger';
import { readDelivery, selectDeliveries } from '../../store/deliveries';
import { readTrigger, selectTriggers, type StoredTrigger } from '../../store/triggers';
import { onDatabase } from '../on-database';
import type { Services } from '../services';
import { kindOf } from './kinds';
import { findObstacles } from './task-or-workflow';
import { describeWebhooks } from './webhook-plan';

export async function getTrigger(services: Services, scope: Scope, id: string): Promise<Trigger> {
  return present(services, await readTrigger(services.db, scope, id));
}

export async function listTriggers(
  services: Services,
  scope: Scope,
  query: TriggerQuery,
): Promise<Page<Trigger>> {
  const { items, nextCursor } = await selectTriggers(services.db, scope, query);
  return { items: await Promise.all(items.map((trigger) => present(services, trigger))), nextCursor };
}

export async function listDeliveries(
  { db }: Services,
  scope: Scope,
  triggerId: string,
  query: DeliveryQuery,
): Promise<Page<Delivery>> {
  await readTrigger(db, scope, triggerId);
  return selectDeliveries(db, triggerId, query);
}

export const getDelivery = onDatabase(readDelivery);

export async function present(services: Services, trigger: StoredTrigger): Promise<Trigger> {
  const { db, settings } = services;
  const { workspaceId, mayReachPrivate, cursor, failures, ...shown } = trigger;
  return {
    ...shown,
    problem: [...(await findObstacles(db, trigger)), trigger.problem].filter(Boolean).join(' ') || null,
    description: describeTrigger(trigger),
    hookUrl: kindOf(trigger).hook ? `${settings.publicUrl}/hooks/${trigger.id}` : null,
    webhooks: trigger.kind === 'git' ? await describeWebhooks(services, trigger) : undefined,
    nextAt: trigger.kind === 'schedule' && !trigger.pausedAt ? nextTime(trigger) : null,
  };
}
