// Which piece of work a chat's thread is about. prisma/channels.prisma explains the fields.
import type { Db } from './database';
import { Prisma } from './generated/client';

export interface ThreadKey {
  channelId: string;
  chatId: string;
  threadId: string;
}

export interface ChatThread {
  /** The latest run of its piece of work: a root, or the visit of a batch's item. */
  runId: string;
  asked: Record<string, string>;
}

/**
 * A thread stays with the piece of work that it was first about.
 * Once other work has asked something in it, a reply could be meant for that, so its own questions no longer count as asked.
 */
export async function upsertThread(
  db: Db,
  { channelId, chatId, threadId }: ThreadKey,
  runId: string,
  { getsNews, asked = {} }: { getsNews: boolean; asked?: ChatThread['asked'] },
): Promise<void> {
  const isSameWork = Prisma.sql`chat_threads.piece_id = excluded.piece_id`;
  await db.$executeRaw`
    INSERT INTO chat_threads (channel_id, chat_id, thread_id, piece_id, news_since, asked)
    SELECT ${channelId}::uuid, ${chatId}, ${threadId}, coalesce(piece_id, root_run_id),
      CASE WHEN ${getsNews} THEN now() END, ${JSON.stringify(asked)}::jsonb
    FROM runs WHERE id = ${runId}::uuid
    ON CONFLICT (channel_id, chat_id, thread_id) DO UPDATE
      SET news_since = CASE WHEN ${isSameWork} AND ${getsNews} THEN now() ELSE chat_threads.news_since END,
        asked = CASE WHEN ${isSameWork} THEN excluded.asked || chat_threads.asked ELSE '{}' END
      WHERE ${isSameWork} OR excluded.asked <> '{}'`;
}

/** The thread of that conversation which is told of the run's piece of work. */
export async function findNewsThread(
  db: Db,
  { channelId, chatId }: Omit<ThreadKey, 'threadId'>,
  runId: string,
): Promise<string | undefined> {
  const [found] = await db.$queryRaw<{ threadId: string }[]>`
    SELECT thread_id AS "threadId" FROM chat_threads
    WHERE channel_id = ${channelId}::uuid AND chat_id = ${chatId} AND news_since IS NOT NULL
      AND piece_id = (SELECT coalesce(piece_id, root_run_id) FROM runs WHERE id = ${runId}::uuid)
    ORDER BY news_since DESC LIMIT 1`;
  return found?.threadId;
}

/** Undefined unless it is about work that still has a run. */
export async function findThread(
  db: Db,
  { channelId, chatId, threadId }: ThreadKey,
): Promise<ChatThread | undefined> {
  const [found] = await db.$queryRaw<ChatThread[]>`
    SELECT run.id AS "runId", asked FROM chat_threads thread
    JOIN runs run ON run.id = thread.piece_id OR run.piece_id = thread.piece_id
    LEFT JOIN runs parent ON parent.id = run.parent_run_id
    WHERE channel_id = ${channelId}::uuid AND chat_id = ${chatId} AND thread_id = ${threadId}
      AND coalesce(parent.piece_id, parent.root_run_id) IS DISTINCT FROM thread.piece_id
      AND run.deleted_at IS NULL AND NOT run.is_background AND run.kind <> 'shell'
    ORDER BY run.position DESC LIMIT 1`;
  return found;
}

/** Also true while a request waits that may make it so. One statement, so that the step between the two is not missed. */
export async function mayBeAboutWork(db: Db, { channelId, chatId, threadId }: ThreadKey): Promise<boolean> {
  const [{ isKnown }] = await db.$queryRaw<[{ isKnown: boolean }]>`
    SELECT EXISTS (
      SELECT FROM chat_threads WHERE channel_id = ${channelId}::uuid AND chat_id = ${chatId} AND thread_id = ${threadId}
    ) OR EXISTS (
      SELECT FROM jobs
      WHERE kind = 'slack' AND owner_id = ${channelId}::uuid AND data @> ${JSON.stringify({ chatId, threadId })}::jsonb
    ) AS "isKnown"`;
  return isKnown;
}
