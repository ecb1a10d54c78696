// A channel's log of messages. Each one that is pending has a job.
import type { Notification, Subject } from '../domain/channel/notification';
import type { Page, PageQuery } from '../domain/common/page';
import { type Db, iso } from './database';
import { type Notification as NotificationRow, Prisma } from './generated/client';
import { enqueue, type NewJob } from './jobs';
import { pageArguments, toPage } from './paging';

export interface NewNotification {
  channelId: string;
  key: string;
  chatId?: string | null;
  subject: Subject;
  /** It waits for the channel's digest, unless that has been turned off meanwhile. */
  isHeld?: boolean;
}

export interface PendingNotification {
  id: string;
  chatId: string | null;
  subject: Subject;
  createdAt: Date;
}

const KEEP_DAYS = 14;

/** Also true once the channel is deleted, so that its jobs are cleared away. */
export const CHANNEL_IS_NOT_PAUSED = Prisma.sql`
  NOT EXISTS (SELECT FROM channels WHERE id = jobs.owner_id AND (NOT enabled OR quiet_until > now()))`;

/** Skips a key that the channel has had, and a channel that is being deleted: neither may fail the caller's transaction. */
export async function insertNotifications(tx: Db, rows: NewNotification[]): Promise<void> {
  if (rows.length === 0) return;
  const jobs = await tx.$queryRaw<NewJob[]>`
    WITH inserted AS (
      INSERT INTO notifications (id, channel_id, key, chat_id, subject, status)
      SELECT gen_random_uuid(), channels.id, given.key, given."chatId", given.subject,
        CASE WHEN given."isHeld" AND channels.digest IS NOT NULL THEN 'held' ELSE 'pending' END
      FROM jsonb_to_recordset(${JSON.stringify(rows)}::jsonb)
        AS given ("channelId" uuid, key text, "chatId" text, subject jsonb, "isHeld" boolean)
      JOIN channels ON channels.id = given."channelId"
      FOR KEY SHARE OF channels
      ON CONFLICT DO NOTHING
      RETURNING *
    )
    SELECT id, 'notification' AS kind, channel_id AS "ownerId", subject @> '{"toStranger": true}' AS "isLowPriority"
    FROM inserted WHERE status = 'pending'`;
  await enqueue(tx, ...jobs);
}

export async function hasNotification(db: Db, channelId: string, key: string): Promise<boolean> {
  return (await db.notification.count({ where: { channelId, key } })) > 0;
}

/** In the chat and its threads. */
export function countRepliesToStrangers(
  db: Db,
  channelId: string,
  chatId: string,
  withinMs: number,
): Promise<number> {
  return db.notification.count({
    where: {
      channelId,
      OR: [{ chatId }, { chatId: { startsWith: `${chatId}/` } }],
      subject: { path: ['toStranger'], equals: true },
      createdAt: { gt: new Date(Date.now() - withinMs) },
    },
  });
}

/** Undefined if it has been settled or deleted. */
export async function beginAttempt(db: Db, id: string): Promise<PendingNotification | undefined> {
  const [pending] = await db.$queryRaw<PendingNotification[]>`
    UPDATE notifications SET attempts = attempts + 1, error = NULL WHERE id = ${id}::uuid AND status = 'pending'
    RETURNING id, chat_id AS "chatId", subject, created_at AS "createdAt"`;
  return pending;
}

export async function endAttempt(
  db: Db,
  id: string,
  result: { status: Notification['status']; error?: string; chatId?: string },
): Promise<void> {
  await db.notification.updateMany({ where: { id, status: 'pending' }, data: result });
}

export async function pauseChannel(db: Db, channelId: string, pauseMs: number): Promise<void> {
  await db.$executeRaw`UPDATE channels SET quiet_until = now() + ${pauseMs} * interval '1 ms' WHERE id = ${channelId}::uuid`;
}

/** With their jobs, which a disabled channel still has. */
export async function deleteOldNotifications(db: Db): Promise<void> {
  await db.$executeRaw`
    WITH old AS (DELETE FROM notifications WHERE created_at < now() - ${KEEP_DAYS} * interval '1 day' RETURNING id)
    DELETE FROM jobs USING old WHERE jobs.id = old.id`;
}

export async function selectNotifications(
  db: Db,
  channelId: string,
  query: PageQuery,
): Promise<Page<Notification>> {
  const rows = await db.notification.findMany(pageArguments(query, { channelId }));
  const jobs = await db.job.findMany({ where: { id: { in: rows.map(({ id }) => id) } } });
  const dueAts = new Map(jobs.map(({ id, dueAt }) => [id, dueAt]));
  return toPage(rows, query, (row) => toNotification(row, dueAts.get(row.id)));
}

function toNotification(row: NotificationRow, dueAt: Date | null = null): Notification {
  const { id, subject, status, attempts, error, createdAt } = row;
  const { event, runId = null } = subject as Prisma.JsonObject;
  return {
    id,
    event,
    runId,
    status,
    attempts,
    error,
    dueAt: status === 'pending' ? iso(dueAt) : null,
    createdAt: createdAt.toISOString(),
  } as Notification;
}
