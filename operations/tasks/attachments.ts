import type { Scope } from '../../domain/common/shapes';
import type { Page, PageQuery } from '../../domain/common/page';
import type { Attachment } from '../../domain/task/upload';
import {
  insertAttachment,
  readAttachment,
  readAttachmentFile,
  selectAttachments,
} from '../../store/attachments';
import type { Services } from '../services';

export function uploadAttachment(
  { db }: Services,
  scope: Scope,
  name: string,
  content: Buffer,
): Promise<Attachment> {
  return insertAttachment(db, scope, name, content);
}

export function getAttachment({ db }: Services, scope: Scope, id: string): Promise<Attachment> {
  return readAttachment(db, scope, id);
}

export async function getAttachmentContent({ db }: Services, scope: Scope, id: string): Promise<Buffer> {
  return (await readAttachmentFile(db, scope, id)).content;
}

export function listAttachments({ db }: Services, scope: Scope, query: PageQuery): Promise<Page<Attachment>> {
  return selectAttachments(db, scope, query);
}
