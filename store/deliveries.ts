import { hash } from 'node:crypto';
import type { Scope } from '../domain/common/shapes';
import type { Page } from '../domain/common/page';
import { notFound } from '../domain/common/refusal';
import { shorten, storable } from '../domain/common/text';
import {
  type Delivery,
  type DeliveryQuery,
  type FullDelivery,
  type Handling,
  KEPT_DAYS,
  type Plan,
  type Start,
} from '../domain/trigger/delivery';
import { DAY_MS } from '../domain/common/duration';
import { json, withIsoTimes, type Db } from './database';
import { type Delivery as DeliveryRow, Prisma } from './generated/client';
import { enqueue } from './jobs';
import { oneOf, pageArguments, toPage } from './paging';

export interface StoredDelivery extends FullDelivery {
  attachmentIds: string[];
  plan: Plan | null;
}

export type NewDelivery = Pick<Delivery, 'triggerId' | 'summary'> &
  Partial<Pick<StoredDelivery, 'payload' | 'attachmentIds' | 'requestedBy' | 'status' | 'reason'>> & {
    key?: string;
    subject?: string;
  };

const omit = { payload: true, plan: true } as const;

/** A trigger's pending deliveries about one subject form a line. One with a plan has begun, so none gets ahead of it. */
const ORDER_IN_LINE = Prisma.sql`plan IS NULL, position`;

export const NO_DELIVERY_IS_AHEAD = Prisma.sql`jobs.id NOT IN (
  SELECT id FROM (
    SELECT id, rank() OVER (PARTITION BY trigger_id, subject ORDER BY ${ORDER_IN_LINE}) FROM deliveries WHERE status = 'pending'
  ) AS ranked WHERE rank > 1
)`;

export async function insertDelivery(tx: Db, delivery: NewDelivery): Promise<Delivery> {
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
  const row = await tx.delivery.create({ data, omit });
  if (status === 'pending') await enqueue(tx, { id: row.id, kind: 'delivery', ownerId: row.triggerId });
  return toDelivery(row);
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
  const { payload, attachmentIds, plan } = row;
  return { ...toDelivery(row), payload, attachmentIds, plan: plan as Plan | null };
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

/** May be this delivery itself. Undefined if it is not pending. */
export async function findFirstInLine(db: Db, id: string): Promise<string | undefined> {
  const [first] = await db.$queryRaw<{ id: string }[]>`
    WITH own AS (SELECT trigger_id, subject FROM deliveries WHERE id = ${id}::uuid AND status = 'pending')
    SELECT id FROM deliveries other JOIN own USING (trigger_id)
    WHERE status = 'pending' AND other.subject IS NOT DISTINCT FROM own.subject ORDER BY ${ORDER_IN_LINE} LIMIT 1`;
  return first?.id;
}

export async function addRepeat(db: Db, id: string): Promise<void> {
  await db.delivery.updateMany({
    where: { id },
    data: { repeats: { increment: 1 }, repeatedAt: new Date() },
  });
}

export async function setPlan(tx: Db, id: string, plan: Plan): Promise<void> {
  const data = { plan: plan as unknown as Prisma.InputJsonObject, eventKey: digest(plan.key) };
  await tx.delivery.update({ where: { id }, data, omit });
}

/** If several processes finish a delivery, the first one's result stays. */
export async function markHandled(db: Db, id: string, { reason, ...handling }: Handling): Promise<void> {
  const data = { ...handling, reason: brief(reason), handledAt: new Date() };
  await db.delivery.updateMany({ where: { id, status: 'pending' }, data });
}

export async function setPendingReason(db: Db, id: string, reason: string): Promise<void> {
  await db.delivery.updateMany({ where: { id, status: 'pending' }, data: { reason: brief(reason) } });
}

/** Makes a declined or failed delivery pending again. False for any other. */
export async function reopen(tx: Db, { id, triggerId }: Delivery, requestedBy: string): Promise<boolean> {
  const undone = { reason: null, plan: json(null), eventKey: null, starts: [], handledAt: null };
  const { count } = await tx.delivery.updateMany({
    where: { id, status: { in: ['declined', 'failed'] } },
    data: { ...undone, status: 'pending', requestedBy },
  });
  if (count > 0) await enqueue(tx, { id, kind: 'delivery', ownerId: triggerId });
  return count > 0;
}

/** False if it was counted before. */
export async function markCounted(tx: Db, id: string): Promise<boolean> {
  return (
    (await tx.delivery.updateMany({ where: { id, isCounted: false }, data: { isCounted: true } })).count > 0
  );
}

export async function deleteOldDeliveries(db: Db): Promise<void> {
  const moment = new Date(Date.now() - KEPT_DAYS * DAY_MS);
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
  const { id, triggerId, status, summary, reason, requestedBy, repeats, repeatedAt, receivedAt, handledAt } =
    row;
  const starts = row.starts as Start[];
  return withIsoTimes({
    id,
    triggerId,
    status,
    summary,
    reason,
    requestedBy,
    starts,
    repeats,
    repeatedAt,
    receivedAt,
    handledAt,
  });
}
