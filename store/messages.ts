import type { Page } from '../domain/common/page';
import type { Scope } from '../domain/common/shapes';
import { type EventDraft, sanitize } from '../domain/run/event';
import { type Message, type MessageDraft, type MessageQuery, wordsOf } from '../domain/run/message';
import type { Run } from '../domain/run/run';
import type { StoredRun } from '../domain/run/stored';
import { type Database, type Db, iso } from './database';
import { appendOnce } from './events';
import type { Prisma } from './generated/client';
import { toPage } from './paging';
import { toQuestion } from './questions';
import { lockRun } from './runs';

const include = { question: true, run: { select: { finishedAt: true } } } as const;
type MessageRow = Prisma.MessageGetPayload<{ include: typeof include }>;

/** Stores a message that has been redacted, and writes it to its run's log. */
export async function insertMessage(
  tx: Db,
  { id: runId, workspaceId }: StoredRun,
  draft: MessageDraft & Pick<Message, 'kind'> & { questionId?: string },
): Promise<Message> {
  const message = toMessage(await tx.message.create({ data: { ...draft, runId, workspaceId }, include }));
  const { id, kind, author, questionId } = message;
  const data = { messageId: id, kind, author, questionId };
  const event = sanitize({ type: 'user_message', text: wordsOf(message), data }, (text) => text);
  await appendOnce(tx, runId, `message:${id}`, [event]);
  return message;
}

export async function findMessageByKey(
  db: Db,
  { workspaceId }: Scope,
  idempotencyKey: string,
): Promise<{ message: Message; requestHash: string | null } | null> {
  const where = { workspaceId_idempotencyKey: { workspaceId, idempotencyKey } };
  const row = await db.message.findUnique({ where, include });
  return row && { message: toMessage(row), requestHash: row.requestHash };
}

/** Those that were sent to a run, and those that it or a run below it reads. Oldest first. */
export async function selectMessages(
  db: Db,
  { id, rootRunId }: Run,
  query: MessageQuery,
): Promise<Page<Message>> {
  const ids = await db.$queryRaw<{ id: string }[]>`
    SELECT id FROM (
      SELECT id, position FROM messages WHERE sent_to_run_id = ${id}::uuid
      UNION
      SELECT messages.id, messages.position FROM runs JOIN messages ON run_id = runs.id
      WHERE root_run_id = ${rootRunId}::uuid AND ${id}::uuid = ANY (runs.id || ancestor_ids)
    ) AS found WHERE position > ${BigInt(query.cursor ?? 0)} ORDER BY position LIMIT ${query.limit + 1}`;
  return toPage(await selectRows(db, { id: { in: ids.map((row) => row.id) } }), query, toMessage);
}

/** Oldest first. */
export async function loadMessages(db: Db, where: Prisma.MessageWhereInput): Promise<Message[]> {
  return (await selectRows(db, where)).map(toMessage);
}

export function selectUnread(db: Db, runId: string): Promise<Message[]> {
  return loadMessages(db, { runId, readAt: null });
}

export function countMessages(db: Db, where: Prisma.MessageWhereInput): Promise<number> {
  return db.message.count({ where });
}

/** The ids come from a sandbox, so they may be anything. */
export async function markRead(db: Database, runId: string, ids: string[]): Promise<void> {
  await db.$transaction(async (tx) => {
    await lockRun(tx, runId);
    const read = await tx.$queryRaw<Pick<Message, 'id' | 'author'>[]>`
      UPDATE messages SET read_at = now()
      WHERE run_id = ${runId}::uuid AND read_at IS NULL AND id::text = ANY (${ids}) RETURNING id, author`;
    for (const { id, author } of read) {
      const text = `The agent has read the message from ${author}`;
      const event: EventDraft = { type: 'lifecycle', text, data: { messageId: id } };
      await appendOnce(tx, runId, `read:${id}`, [event]);
    }
  });
}

export async function markInPrompt(db: Db, runId: string): Promise<void> {
  await db.message.updateMany({ where: { runId, readAt: null }, data: { wasInPrompt: true } });
}

/** Gives a run the unread messages of other runs. The caller holds the tree's lock. */
export async function passUnread(tx: Db, from: Prisma.RunWhereInput, runId: string): Promise<void> {
  await tx.message.updateMany({ where: { run: from, readAt: null }, data: { runId } });
}

function selectRows(db: Db, where: Prisma.MessageWhereInput): Promise<MessageRow[]> {
  return db.message.findMany({ where, include, orderBy: { position: 'asc' } });
}

function toMessage(row: MessageRow): Message {
  const { id, runId, author, channel, text, questionId, question, readAt } = row;
  return {
    id,
    runId,
    kind: row.kind as Message['kind'],
    author,
    channel,
    text,
    comments: row.comments as Message['comments'],
    questionId,
    question: question && toQuestion(question),
    status: readAt ? 'read' : row.run.finishedAt ? 'missed' : 'unread',
    createdAt: row.createdAt.toISOString(),
    readAt: iso(readAt),
  };
}
