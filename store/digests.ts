// A channel's digest, and the notifications that are held for it. A held one has no job.
import type { Digest } from '../domain/channel/digest';
import type { Subject } from '../domain/channel/notification';
import type { RunStatus } from '../domain/run/status';
import type { Db } from './database';

export interface HeldNews {
  subject: Subject;
  /** Of the root run that it is about. */
  run: { pieceId: string; title: string; status: RunStatus; reason: string | null } | null;
}

export async function selectDueDigests(db: Db, now: Date): Promise<string[]> {
  const where = { enabled: true, digestDueAt: { lte: now } };
  return (await db.channel.findMany({ where, select: { id: true } })).map(({ id }) => id);
}

/** Undefined if another worker was first. The lock also waits for those who are storing a held notification. */
export async function lockDueDigest(
  tx: Db,
  channelId: string,
  now: Date,
): Promise<{ digest: Digest | null; dueAt: Date } | undefined> {
  const [due] = await tx.$queryRaw<{ digest: Digest | null; dueAt: Date }[]>`
    SELECT digest, digest_due_at AS "dueAt" FROM channels
    WHERE id = ${channelId}::uuid AND digest_due_at <= ${now} FOR UPDATE`;
  return due;
}

export async function setDigestDue(tx: Db, id: string, digestDueAt: Date | null): Promise<void> {
  await tx.channel.update({ where: { id }, data: { digestDueAt } });
}

export function countHeld(db: Db, channelId: string): Promise<number> {
  return db.notification.count({ where: { channelId, status: 'held' } });
}

/** The channel's digests of the last two weeks, the latest first. */
export function selectDigests(
  db: Db,
  channelId: string,
): Promise<{ id: string; status: string; createdAt: Date }[]> {
  return db.notification.findMany({
    where: { channelId, subject: { path: ['event'], equals: 'digest' } },
    select: { id: true, status: true, createdAt: true },
    orderBy: { position: 'desc' },
  });
}

/** Counts an attempt for each, by which `settleHeld` tells them from those that come while the digest is sent. */
export function beginHeld(db: Db, channelId: string): Promise<HeldNews[]> {
  return db.$queryRaw<HeldNews[]>`
    WITH held AS (
      UPDATE notifications SET attempts = attempts + 1 WHERE channel_id = ${channelId}::uuid AND status = 'held'
      RETURNING position, subject
    )
    SELECT subject, (
      SELECT jsonb_build_object(
        'pieceId', coalesce(root.piece_id, root.id), 'title', root.title,
        'status', root.status, 'reason', run.failure -> 'message'
      )
      FROM runs run JOIN runs root ON root.id = run.root_run_id WHERE run.id = (subject ->> 'runId')::uuid
    ) AS run
    FROM held ORDER BY position`;
}

export async function settleHeld(tx: Db, channelId: string): Promise<void> {
  await tx.notification.updateMany({
    where: { channelId, status: 'held', attempts: { gt: 0 } },
    data: { status: 'digested' },
  });
}
