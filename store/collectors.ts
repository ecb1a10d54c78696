import { randomUUID } from 'node:crypto';
import type { Scope } from '../domain/common/shapes';
import type { CollectorAccess } from '../domain/trace/collector';
import { bytes, type Db } from './database';
import type { Collector as CollectorRow } from './generated/client';
import { enqueue, retryNow } from './jobs';
import { type Binding, seal, unseal } from './sealing';

export type StoredCollector = CollectorRow;

/** An organisation's id, or null for the install. */
export type CollectorOwner = string | null;

/** Fixed, so that two APIs that start at once store one row. */
const INSTALL_COLLECTOR_ID = '00000000-0000-4000-8000-000000000001';

export interface CollectorFields extends Pick<CollectorRow, 'endpoint' | 'traceUrl' | 'mayReachPrivate'> {
  access?: CollectorAccess;
  lastError?: string;
}

export function findCollector(db: Db, organisationId: CollectorOwner): Promise<StoredCollector | null> {
  return db.collector.findFirst({ where: { organisationId } });
}

export function findCollectorById(db: Db, id: string): Promise<StoredCollector | null> {
  return db.collector.findUnique({ where: { id } });
}

/** Those that get a workspace's traces: its organisation's first, then the install's. */
export function selectCollectorsFor(db: Db, { workspaceId }: Scope): Promise<StoredCollector[]> {
  return db.collector.findMany({
    where: {
      OR: [{ organisationId: null }, { organisation: { workspaces: { some: { id: workspaceId } } } }],
    },
    orderBy: { organisationId: { sort: 'asc', nulls: 'last' } },
  });
}

/** Each collector has one job, which sends its spans for as long as it exists. What waits is tried at once. */
export async function upsertCollector(
  tx: Db,
  key: Buffer,
  organisationId: CollectorOwner,
  { access, lastError, ...fields }: CollectorFields,
): Promise<StoredCollector> {
  const binding = bindingOf({ organisationId, ...fields });
  const data = {
    ...fields,
    sealed: access ? bytes(seal(key, binding, Buffer.from(JSON.stringify(access)))) : null,
    headerNames: Object.keys(access?.headers ?? {}),
    lastError: lastError ?? null,
  };
  const id = organisationId ? randomUUID() : INSTALL_COLLECTOR_ID;
  const collector = await tx.collector.upsert({
    where: organisationId ? { organisationId } : { id },
    create: { id, organisationId, ...data },
    update: { ...data, revision: { increment: 1 } },
  });
  await (collector.revision === 1 ? queueSending(tx, collector) : retryNow(tx, collector.id));
  return collector;
}

export function queueSending(db: Db, { id }: StoredCollector): Promise<void> {
  return enqueue(db, { id, kind: 'traces', ownerId: id });
}

/** What it has yet to get goes with it. Returns whether there was one. */
export async function deleteCollector(db: Db, organisationId: CollectorOwner): Promise<boolean> {
  return (await db.collector.deleteMany({ where: { organisationId } })).count > 0;
}

/** Returns false, and notes nothing, if the collector has been edited or removed since it was read. */
export async function noteSendResult(
  db: Db,
  { id, revision }: StoredCollector,
  lastError: string | null,
): Promise<boolean> {
  const data = { lastError, ...(lastError === null && { lastSentAt: new Date() }) };
  return (await db.collector.updateMany({ where: { id, revision }, data })).count > 0;
}

export async function noteRejection(db: Db, id: string, spans: number, lastRejection: string): Promise<void> {
  await db.collector.updateMany({
    where: { id },
    data: { rejectedSpans: { increment: spans }, lastRejection },
  });
}

/** Undefined if it does not open with this key. */
export function unsealAccess(key: Buffer, collector: StoredCollector): CollectorAccess | undefined {
  const opened = collector.sealed && unseal(key, bindingOf(collector), collector.sealed);
  return opened ? (JSON.parse(opened.toString()) as CollectorAccess) : undefined;
}

/** Includes the endpoint, so that editing the row cannot redirect the headers. */
function bindingOf({ organisationId, endpoint }: Pick<CollectorRow, 'organisationId' | 'endpoint'>): Binding {
  return [organisationId, 'collector', endpoint];
}
