import { bytes, type Db } from './database';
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
  await db.conversation.createMany({
    data: { runId, sessionId, sealed: bytes(seal(key, ['conversation', runId], archive)) },
    skipDuplicates: true,
  });
}

export async function findConversation(
  db: Db,
  key: Buffer,
  runId: string,
): Promise<Conversation | undefined> {
  const row = await db.conversation.findUnique({ where: { runId } });
  const archive = row && unseal(key, ['conversation', runId], row.sealed);
  return archive ? { sessionId: row.sessionId, archive } : undefined;
}
