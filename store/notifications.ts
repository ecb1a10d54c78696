// The outbox. Its times are the database's, so that workers need not agree on a clock.
import type { Notification, Subject } from '../domain/channel/notification';
import type { Page, PageQuery } from '../domain/common/page';
import { type Db, iso } from './database';
import type { Notification as NotificationRow, Prisma } from './generated/client';
import { pageArguments, toPage } from './paging';

export interface NewNotification {
  channelId: string;
  key: string;
  chatId?: string | null;
  subject: Subject;
}

export interface ClaimedNotification {
  id: string;
  chatId: string | null;
  subject: Subject;
  /** With this one. */
  attempts: number;
  createdAt: Date;
}

const KEEP_DAYS = 14;

/** Skips a key that the channel has had, and a channel that is being deleted: neither may fail the caller's transaction. */
export async function insertNotifications(db: Db, rows: NewNotification[]): Promise<void> {
  if (rows.length === 0) return;
  await db.$executeRaw`
    INSERT INTO notifications (id, channel_id, key, chat_id, subject)
    SELECT gen_random_uuid(), channels.id, given.key, given."chatId", given.subject
    FROM jsonb_to_recordset(${JSON.stringify(rows)}::jsonb) AS given ("channelId" uuid, key text, "chatId" text, subject jsonb)
    JOIN channels ON channels.id = given."channelId"
    FOR KEY SHARE OF channels
    ON CONFLICT DO NOTHING`;
}

export async function hasNotification(db: Db, channelId: string, key: string): Promise<boolean> {
  return (await db.notification.count({ where: { channelId, key } })) > 0;
}

export function countRepliesToStrangers(
  db: Db,
  channelId: string,
  chatId: string,
  withinMs: number,
): Promise<number> {
  return db.notification.count({
    where: {
      channelId,
      chatId,
      subject: { path: ['toStranger'], equals: true },
      createdAt: { gt: new Date(Date.now() - withinMs) },
    },
  });
}

export async function selectDueChannelIds(db: Db): Promise<string[]> {
  const rows = await db.$queryRaw<{ id: string }[]>`
    SELECT DISTINCT channels.id FROM notifications JOIN channels ON channels.id = channel_id
    WHERE due_at <= now() AND enabled AND (quiet_until IS NULL OR quiet_until <= now())`;
  return rows.map(({ id }) => id);
}

/** The oldest that is due, with replies to strangers last. No other worker gets it until the lease is over. */
export async function claimNotification(
  db: Db,
  channelId: string,
  leaseMs: number,
): Promise<ClaimedNotification | undefined> {
  const [claimed] = await db.$queryRaw<ClaimedNotification[]>`
    UPDATE notifications SET attempts = attempts + 1, error = NULL, due_at = now() + ${leaseMs} * interval '1 ms'
    WHERE id = (
      SELECT notifications.id FROM notifications JOIN channels ON channels.id = channel_id
      WHERE channel_id = ${channelId}::uuid AND due_at <= now() AND (quiet_until IS NULL OR quiet_until <= now())
      ORDER BY subject @> '{"toStranger": true}', notifications.position
      LIMIT 1 FOR UPDATE OF notifications SKIP LOCKED
    )
    RETURNING id, chat_id AS "chatId", subject, attempts, created_at AS "createdAt"`;
  return claimed;
}

export async function settleNotification(
  db: Db,
  id: string,
  status: Notification['status'],
  error: string | null = null,
): Promise<void> {
  await db.notification.updateMany({
    where: { id, status: 'pending' },
    data: { status, error, dueAt: null },
  });
}

export async function postponeNotification(
  db: Db,
  id: string,
  pauseMs: number,
  error: string,
  chatId: string | null = null,
): Promise<void> {
  await db.$executeRaw`
    UPDATE notifications SET due_at = now() + ${pauseMs} * interval '1 ms', error = ${error},
      chat_id = coalesce(${chatId}, chat_id)
    WHERE id = ${id}::uuid AND status = 'pending'`;
}

export async function keepQuiet(db: Db, channelId: string, pauseMs: number): Promise<void> {
  await db.$executeRaw`UPDATE channels SET quiet_until = now() + ${pauseMs} * interval '1 ms' WHERE id = ${channelId}::uuid`;
}

/** For a channel that has been mended. A row without an error is due already, or is being sent. */
export async function retryNow(db: Db, channelId: string): Promise<void> {
  await db.$executeRaw`
    UPDATE notifications SET due_at = now()
    WHERE channel_id = ${channelId}::uuid AND status = 'pending' AND error IS NOT NULL`;
}

export async function deleteOldNotifications(db: Db): Promise<void> {
  await db.$executeRaw`DELETE FROM notifications WHERE created_at < now() - ${KEEP_DAYS} * interval '1 day'`;
}

export async function selectNotifications(
  db: Db,
  channelId: string,
  query: PageQuery,
): Promise<Page<Notification>> {
  return toPage(await db.notification.findMany(pageArguments(query, { channelId })), query, toNotification);
}

function toNotification({
  id,
  subject,
  status,
  attempts,
  error,
  dueAt,
  createdAt,
}: NotificationRow): Notification {
  const { event, runId = null } = subject as Prisma.JsonObject;
  return {
    id,
    event,
    runId,
    status,
    attempts,
    error,
    dueAt: iso(dueAt),
    createdAt: createdAt.toISOString(),
  } as Notification;
}
