import { buffer } from 'node:stream/consumers';
import { findBlob, insertWithBlob } from './blobs';
import type { Db } from './database';
import { seal, unseal } from './sealing';

export interface Conversation {
  sessionId: string;
  /** The agent's own files. A sandbox made the archive, so only a sandbox opens it. */
  archive: Buffer;
}

export async function insertConversation(
  db: Db,
  key: Buffer,
  runId: string,
  { sessionId, archive }: Conversation,
): Promise<void> {
  const sealed = seal(key, ['conversation', runId], archive);
  await insertWithBlob(db, 'conversations', { run_id: runId, session_id: sessionId }, [sealed]);
}

export async function findConversation(
  db: Db,
  key: Buffer,
  runId: string,
): Promise<Conversation | undefined> {
  const found = await findBlob<{ session_id: string }>(db, 'conversations', { run_id: runId });
  // Only the whole of it can be checked against its seal.
  const archive = found && unseal(key, ['conversation', runId], await buffer(found.stream));
  return archive ? { sessionId: found.session_id, archive } : undefined;
}
