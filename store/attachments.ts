import { randomUUID } from 'node:crypto';
import type { Scope } from '../domain/common/shapes';
import type { Page, PageQuery } from '../domain/common/page';
import { notFound } from '../domain/common/refusal';
import type { Attachment } from '../domain/task/upload';
import { type Chunks, findBlob, insertWithBlob, type OpenBlob } from './blobs';
import type { Db } from './database';
import { pageArguments, toPage } from './paging';

export async function insertAttachment(
  db: Db,
  { workspaceId }: Scope,
  name: string,
  content: Chunks,
): Promise<Attachment> {
  const [id, createdAt] = [randomUUID(), new Date().toISOString()];
  const row = { id, workspace_id: workspaceId, name, created_at: createdAt };
  const size = await insertWithBlob(db, 'attachments', (size) => ({ ...row, size }), content);
  return { id, name, size, createdAt };
}

export async function readAttachment(db: Db, { workspaceId }: Scope, id: string): Promise<Attachment> {
  const row = await db.attachment.findUnique({ where: { id, workspaceId } });
  if (!row) throw notFound('attachment', id);
  return toAttachment(row);
}

export async function readAttachmentFile(
  db: Db,
  { workspaceId }: Scope,
  id: string,
): Promise<OpenBlob & { name: string }> {
  const file = await findBlob<{ name: string }>(db, 'attachments', { id, workspace_id: workspaceId });
  if (!file) throw notFound('attachment', id);
  return file;
}

export async function selectAttachments(
  db: Db,
  { workspaceId }: Scope,
  query: PageQuery,
): Promise<Page<Attachment>> {
  return toPage(await db.attachment.findMany(pageArguments(query, { workspaceId })), query, toAttachment);
}

function toAttachment({
  id,
  name,
  size,
  createdAt,
}: Omit<Attachment, 'createdAt'> & { createdAt: Date }): Attachment {
  return { id, name, size, createdAt: createdAt.toISOString() };
}
