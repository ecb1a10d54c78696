import type { Scope } from '../domain/common/shapes';
import type { Page, PageQuery } from '../domain/common/page';
import { notFound } from '../domain/common/refusal';
import type { Attachment } from '../domain/task/upload';
import { bytes, type Db } from './database';
import type { Attachment as AttachmentRow } from './generated/client';
import { pageArguments, toPage } from './paging';

const omit = { content: true } as const;

export async function insertAttachment(
  db: Db,
  { workspaceId }: Scope,
  name: string,
  content: Buffer,
): Promise<Attachment> {
  const data = { workspaceId, name, size: content.length, content: bytes(content) };
  return toAttachment(await db.attachment.create({ data, omit }));
}

export async function readAttachment(db: Db, { workspaceId }: Scope, id: string): Promise<Attachment> {
  const row = await db.attachment.findUnique({ where: { id, workspaceId }, omit });
  if (!row) throw notFound('attachment', id);
  return toAttachment(row);
}

export async function readAttachmentFile(
  db: Db,
  { workspaceId }: Scope,
  id: string,
): Promise<{ name: string; content: Buffer }> {
  const row = await db.attachment.findUnique({ where: { id, workspaceId } });
  if (!row) throw notFound('attachment', id);
  return { name: row.name, content: Buffer.from(row.content) };
}

export async function selectAttachments(
  db: Db,
  { workspaceId }: Scope,
  query: PageQuery,
): Promise<Page<Attachment>> {
  return toPage(
    await db.attachment.findMany({ ...pageArguments(query, { workspaceId }), omit }),
    query,
    toAttachment,
  );
}

function toAttachment({ id, name, size, createdAt }: Omit<AttachmentRow, 'content'>): Attachment {
  return { id, name, size, createdAt: createdAt.toISOString() };
}
