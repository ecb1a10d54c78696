import {
  type AuditActor,
  type AuditEntry,
  type AuditQuery,
  type AuditedAction,
  subjectOf,
} from '../domain/people/audit';
import type { Scope } from '../domain/common/shapes';
import type { Page } from '../domain/common/page';
import type { Db } from './database';
import type { AuditEntry as AuditRow } from './generated/client';
import { containing, pageArguments, toPage } from './paging';

export type AuditLog = Scope | { organisationId: string };

export type AuditedActor = AuditLog & { name: string; channel: string; tokenName?: string | null };

function inLog(log: AuditLog): AuditLog {
  return 'workspaceId' in log ? { workspaceId: log.workspaceId } : { organisationId: log.organisationId };
}

/** Returns the entry's id. */
export async function recordAudit(
  db: Db,
  { name: actor, channel, tokenName, ...log }: AuditedActor,
  { subject, details = {}, ...action }: AuditedAction & { isConfirmed?: boolean },
): Promise<string> {
  const { subjectId, subjectName: given } = subjectOf(subject);
  const subjectName = given ?? (subjectId && (await findLastName(db, log, subjectId)));
  const data = { ...inLog(log), actor, channel, tokenName, details, ...action, subjectId, subjectName };
  return (await db.auditEntry.create({ data })).id;
}

/** A request gives only an id, and a deletion answers nothing. The log has the name from when it was made or renamed. */
async function findLastName(db: Db, log: AuditLog, subjectId: string): Promise<string | null> {
  const entry = await db.auditEntry.findFirst({
    where: { ...inLog(log), subjectId, subjectName: { not: null }, isConfirmed: true },
    orderBy: { position: 'desc' },
  });
  return entry?.subjectName ?? null;
}

export async function confirmAudit(db: Db, id: string, subject: unknown): Promise<void> {
  await db.auditEntry.update({ where: { id }, data: { isConfirmed: true, ...subjectOf(subject) } });
}

export async function withdrawAudit(db: Db, id: string): Promise<void> {
  await db.auditEntry.delete({ where: { id, isConfirmed: false } });
}

export async function selectAudit(db: Db, log: AuditLog, query: AuditQuery): Promise<Page<AuditEntry>> {
  const { actor, subjectId } = query;
  const text = containing(query.search);
  const where = {
    ...inLog(log),
    actor,
    subjectId,
    OR: text && [{ actor: text }, { action: text }, { subjectName: text }],
  };
  return toPage(await db.auditEntry.findMany(pageArguments(query, where)), query, toEntry);
}

export async function selectAuditActors(db: Db, { workspaceId }: Scope): Promise<Page<AuditActor>> {
  const members = await db.member.findMany({ where: { workspaceId }, orderBy: { name: 'asc' } });
  return {
    items: members.map(({ name, removedAt }) => ({ name, isRemoved: removedAt !== null })),
    nextCursor: null,
  };
}

function toEntry({ position, workspaceId, organisationId, at, details, ...entry }: AuditRow): AuditEntry {
  return { ...entry, at: at.toISOString(), details: details as AuditEntry['details'] };
}
