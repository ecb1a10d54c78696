import { buffer } from 'node:stream/consumers';
import type { Turn } from '../domain/run/turn';
import { findBlob, insertWithBlob } from './blobs';
import type { Db } from './database';
import { seal, unseal } from './sealing';

export interface Conversation {
  sessionId: string;
  /** The agent's own files. A sandbox made the archive, so only a sandbox opens it. */
  archive: Buffer;
}

/** It replaces that of the run's earlier turns. */
export async function insertConversation(
  db: Db,
  key: Buffer,
  { id: runId, turn }: Turn,
  { sessionId, archive }: Conversation,
): Promise<void> {
  const sealed = seal(key, ['conversation', runId], archive);
  await insertWithBlob(db, 'conversations', { run_id: runId, turn, session_id: sessionId }, [sealed]);
  await deleteEarlierConversations(db, { id: runId, turn });
}

export async function deleteEarlierConversations(db: Db, { id: runId, turn }: Turn): Promise<void> {
  await db.conversation.deleteMany({ where: { runId, turn: { lt: turn } } });
}

export async function findConversation(
  db: Db,
  key: Buffer,
  runId: string,
): Promise<Conversation | undefined> {
  const latest = await db.conversation.findFirst({ where: { runId }, orderBy: { turn: 'desc' } });
  if (!latest) return undefined;
  const found = await findBlob(db, 'conversations', { run_id: runId, turn: latest.turn });
  // Only the whole of it can be checked against its seal.
  const archive = found && unseal(key, ['conversation', runId], await buffer(found.stream));
  return archive ? { sessionId: latest.sessionId, archive } : undefined;
}
