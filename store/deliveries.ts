import { hash } from 'node:crypto';
import type { Scope } from '../domain/common/shapes';
import type { Page } from '../domain/common/page';
import { notFound } from '../domain/common/refusal';
import { shorten, storable } from '../domain/common/text';
import type {
  Delivery,
  DeliveryQuery,
  FullDelivery,
  Handling,
  Plan,
  Start,
} from '../domain/trigger/delivery';
import { type Db, iso, json } from './database';
import type { Delivery as DeliveryRow, Prisma } from './generated/client';
import { oneOf, pageArguments, toPage } from './paging';

export interface StoredDelivery extends FullDelivery {
  attachmentIds: string[];
  plan: Plan | null;
  tries: number;
}

export type NewDelivery = Pick<Delivery, 'triggerId' | 'summary'> &
  Partial<Pick<StoredDelivery, 'payload' | 'attachmentIds' | 'requestedBy' | 'status' | 'reason'>> & {
    key?: string;
    subject?: string;
  };

const omit = { payload: true, plan: true } as const;

export async function insertDelivery(db: Db, delivery: NewDelivery): Promise<Delivery> {
  const { key, subject, summary, reason, payload, status = 'pending' } = delivery;
  const data = {
    ...delivery,
    key: digest(key),
    subject: digest(subject),
    summary: storable(shorten(summary.replace(/[\s\p{Cc}]+/gu, ' ').trim(), 200)),
    reason: brief(reason),
    payload: json(payload),
    handledAt: status === 'pending' ? null : new Date(),
  };
  return toDelivery(await db.delivery.create({ data, omit }));
}

export async function findDeliveryByKey(db: Db, triggerId: string, key: string): Promise<Delivery | null> {
  const row = await db.delivery.findFirst({ where: { triggerId, key: digest(key) }, omit });
  return row && toDelivery(row);
}

export async function findDeliveryOfEvent(db: Db, triggerId: string, key: string): Promise<Delivery | null> {
  const row = await db.delivery.findFirst({ where: { triggerId, eventKey: digest(key) }, omit });
  return row && toDelivery(row);
}

export async function findDelivery(db: Db, id: string): Promise<StoredDelivery | null> {
  const row = await db.delivery.findUnique({ where: { id } });
  if (!row) return null;
  const { payload, attachmentIds, plan, tries } = row;
  return { ...toDelivery(row), payload, attachmentIds, plan: plan as Plan | null, tries };
}

export async function readDelivery(db: Db, { workspaceId }: Scope, id: string): Promise<FullDelivery> {
  const row = await db.delivery.findUnique({ where: { id, trigger: { workspaceId } } });
  if (!row) throw notFound('delivery', id);
  return { ...toDelivery(row), payload: row.payload };
}

export async function selectDeliveries(
  db: Db,
  triggerId: string,
  query: DeliveryQuery,
): Promise<Page<Delivery>> {
  const where = { triggerId, status: oneOf(query.status) };
  return toPage(await db.delivery.findMany({ ...pageArguments(query, where), omit }), query, toDelivery);
}

/** Refusals and the rest are counted apart, so that strangers cannot use up a sender's allowance. */
export function countRecent(
  db: Db,
  triggerId: string,
  of: 'refused' | 'accepted',
  ms: number,
): Promise<number> {
  const status = of === 'refused' ? of : ({ not: 'refused' } as const);
  return db.delivery.count({ where: { triggerId, status, receivedAt: { gt: new Date(Date.now() - ms) } } });
}

/** The first in each line, unless that one is postponed. The oldest first. */
export function selectDue(db: Db): Promise<{ id: string; triggerId: string }[]> {
  return db.$queryRaw`
    SELECT id, trigger_id AS "triggerId" FROM (
      SELECT DISTINCT ON (trigger_id, subject) id, trigger_id, position, due_at FROM deliveries
      WHERE status = 'pending' ORDER BY trigger_id, subject, plan IS NULL, position
    ) firsts WHERE due_at <= ${new Date()} ORDER BY position`;
}

/**
 * The first pending delivery with the same trigger and subject as this one, which may be this one.
 * One that has a plan has begun, so it stays ahead of an older one that is retried by hand.
 */
export async function findFirstInLine(db: Db, id: string): Promise<string | undefined> {
  const [first] = await db.$queryRaw<{ id: string }[]>`
    SELECT other.id FROM deliveries own JOIN deliveries other
      ON other.trigger_id = own.trigger_id AND other.subject IS NOT DISTINCT FROM own.subject
    WHERE own.id = ${id}::uuid AND own.status = 'pending' AND other.status = 'pending'
    ORDER BY other.plan IS NULL, other.position LIMIT 1`;
  return first?.id;
}

export async function setPlan(tx: Db, id: string, plan: Plan): Promise<void> {
  const data = { plan: plan as unknown as Prisma.InputJsonObject, eventKey: digest(plan.key) };
  await tx.delivery.update({ where: { id }, data, omit });
}

/** Only the first to finish a delivery is heard. */
export async function markHandled(db: Db, id: string, { reason, ...handling }: Handling): Promise<void> {
  const data = { ...handling, reason: brief(reason), handledAt: new Date() };
  await db.delivery.updateMany({ where: { id, status: 'pending' }, data });
}

export async function postpone(
  db: Db,
  id: string,
  reason: string,
  ms: number,
  { isTry = true } = {},
): Promise<void> {
  const data = {
    reason: brief(reason),
    tries: { increment: Number(isTry) },
    dueAt: new Date(Date.now() + ms),
  };
  await db.delivery.updateMany({ where: { id, status: 'pending' }, data });
}

/** False if it is not one that has been handled without starting a run. */
export async function reopen(db: Db, id: string, requestedBy: string): Promise<boolean> {
  const undone = { reason: null, plan: json(null), eventKey: null, starts: [], tries: 0, handledAt: null };
  const { count } = await db.delivery.updateMany({
    where: { id, status: { in: ['declined', 'failed'] } },
    data: { ...undone, status: 'pending', requestedBy, dueAt: new Date() },
  });
  return count > 0;
}

/** False if it was counted before. */
export async function markCounted(tx: Db, id: string): Promise<boolean> {
  return (
    (await tx.delivery.updateMany({ where: { id, isCounted: false }, data: { isCounted: true } })).count > 0
  );
}

export async function deleteDeliveriesBefore(db: Db, moment: Date): Promise<void> {
  await db.delivery.deleteMany({ where: { receivedAt: { lt: moment }, status: { not: 'pending' } } });
}

/** A sender's keys can be of any length, and an index's cannot. */
function digest(key: string | undefined): string | undefined {
  return key === undefined ? undefined : hash('sha256', key);
}

function brief(reason?: string | null): string | null {
  return reason ? storable(shorten(reason, 2000)) : null;
}

function toDelivery(row: Omit<DeliveryRow, keyof typeof omit>): Delivery {
  const { id, triggerId, status, summary, reason, requestedBy } = row;
  return {
    ...{ id, triggerId, status, summary, reason, requestedBy },
    starts: row.starts as Start[],
    receivedAt: row.receivedAt.toISOString(),
    handledAt: iso(row.handledAt),
  };
}
