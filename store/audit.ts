import { type AuditEntry, type AuditQuery, type AuditedAction, subjectOf } from '../domain/people/audit';
import type { Actor, Scope } from '../domain/common/shapes';
import type { Page } from '../domain/common/page';
import type { Db } from './database';
import type { AuditEntry as AuditRow } from './generated/client';
import { containing, pageArguments, toPage } from './paging';

export type AuditedActor = Pick<Actor, 'workspaceId' | 'name'> & {
  channel: string;
  tokenName?: string | null;
};

/** Returns the entry's id. */
export async function recordAudit(
  db: Db,
  { workspaceId, name: actor, channel, tokenName }: AuditedActor,
  { subject, details = {}, ...action }: AuditedAction & { isConfirmed?: boolean },
): Promise<string> {
  const data = { workspaceId, actor, channel, tokenName, details, ...action, ...subjectOf(subject) };
  return (await db.auditEntry.create({ data })).id;
}

export async function confirmAudit(db: Db, id: string, subject: unknown): Promise<void> {
  await db.auditEntry.update({ where: { id }, data: { isConfirmed: true, ...subjectOf(subject) } });
}

export async function withdrawAudit(db: Db, id: string): Promise<void> {
  await db.auditEntry.delete({ where: { id, isConfirmed: false } });
}

export async function selectAudit(
  db: Db,
  { workspaceId }: Scope,
  query: AuditQuery,
): Promise<Page<AuditEntry>> {
  const { actor, subjectId } = query;
  const text = containing(query.search);
  const where = { workspaceId, actor, subjectId, OR: text && [{ action: text }, { subjectName: text }] };
  return toPage(await db.auditEntry.findMany(pageArguments(query, where)), query, toEntry);
}

function toEntry({ position, workspaceId, at, details, ...entry }: AuditRow): AuditEntry {
  return { ...entry, at: at.toISOString(), details: details as AuditEntry['details'] };
}
