import type { Database, Db } from './database';
import { readLarge, sql, writeLarge } from './large-values';
import { seal, unseal } from './sealing';

export interface Conversation {
  sessionId: string;
  /** The agent's own files. A sandbox made the archive, so only a sandbox opens it. */
  archive: Buffer;
}

export async function insertConversation(
  db: Database,
  key: Buffer,
  runId: string,
  { sessionId, archive }: Conversation,
): Promise<void> {
  await writeLarge(
    db,
    seal(key, ['conversation', runId], archive),
    (value) => sql`
      INSERT INTO conversations (run_id, session_id, sealed)
      VALUES (${runId}::uuid, ${sessionId}, ${value}) ON CONFLICT DO NOTHING`,
  );
}

export async function findConversation(
  db: Db,
  key: Buffer,
  runId: string,
): Promise<Conversation | undefined> {
  const row = await db.conversation.findUnique({ where: { runId }, omit: { sealed: true } });
  if (!row) return undefined;
  const sealed = await readLarge(db, sql`SELECT sealed FROM conversations WHERE run_id = ${runId}::uuid`);
  const archive = sealed && unseal(key, ['conversation', runId], sealed);
  return archive ? { sessionId: row.sessionId, archive } : undefined;
}
