import type { Scope } from '../domain/common';
import type { Page } from '../domain/page';
import { notFound } from '../domain/refusal';
import type { Run, RunQuery, RunSpec } from '../domain/run';
import { type Db, iso, json } from './database';
import type { Prisma, Run as RunRow } from './generated/client';
import { containing, oneOf, pageArguments, toPage } from './paging';

export interface Idempotency {
  idempotencyKey: string;
  requestHash: string;
}

export type NewRun = Pick<
  Run,
  'kind' | 'projectId' | 'taskId' | 'attempt' | 'spec' | 'triggerKind' | 'triggerContext'
> &
  Partial<Pick<Run, 'replayOfRunId'> & Idempotency>;

/** A run as the worker holds it: the worker serves every workspace, and takes its scope from the run. */
export type ScopedRun = Run & Scope;

export async function insertRun(db: Db, { workspaceId }: Scope, run: NewRun): Promise<Run> {
  const triggerContext = run.triggerContext as Prisma.InputJsonObject;
  return toRun(await db.run.create({ data: { ...run, workspaceId, title: run.spec.title, triggerContext } }));
}

export async function readRun(db: Db, { workspaceId }: Scope, id: string): Promise<Run> {
  const row = await db.run.findUnique({ where: { id, workspaceId } });
  if (!row) throw notFound('run', id);
  return toRun(row);
}

export async function loadRun(db: Db, id: string): Promise<ScopedRun> {
  const row = await db.run.findUniqueOrThrow({ where: { id } });
  return { ...toRun(row), workspaceId: row.workspaceId };
}

export async function lockRun(tx: Db, id: string): Promise<ScopedRun> {
  await tx.$executeRaw`SELECT FROM runs WHERE id = ${id}::uuid FOR NO KEY UPDATE`;
  return loadRun(tx, id);
}

export async function findRunByKey(
  db: Db,
  { workspaceId }: Scope,
  idempotencyKey: string,
): Promise<{ run: Run; requestHash: string | null } | null> {
  const row = await db.run.findUnique({
    where: { workspaceId_idempotencyKey: { workspaceId, idempotencyKey } },
  });
  return row && { run: toRun(row), requestHash: row.requestHash };
}

export async function findActiveReplay(db: Db, original: Run, spec: RunSpec): Promise<{ id: string } | null> {
  return db.run.findFirst({
    where: { taskId: original.taskId, replayOfRunId: original.id, finishedAt: null, spec: { equals: spec } },
    select: { id: true },
  });
}

export async function selectRuns(db: Db, { workspaceId }: Scope, query: RunQuery): Promise<Page<Run>> {
  const moment = (text?: string): Date | undefined => (text ? new Date(text) : undefined);
  const where = {
    workspaceId,
    projectId: query.projectId,
    taskId: query.taskId,
    parentRunId: query.parentRunId === 'none' ? null : query.parentRunId,
    status: oneOf(query.status),
    kind: oneOf(query.kind),
    triggerKind: oneOf(query.triggerKind),
    createdAt: { gte: moment(query.createdAfter), lt: moment(query.createdBefore) },
    title: containing(query.search),
  };
  return toPage(await db.run.findMany(pageArguments(query, where)), query, toRun);
}

export async function markRunning(db: Db, id: string): Promise<void> {
  await db.run.updateMany({
    where: { id, status: 'queued' },
    data: { status: 'running', startedAt: new Date() },
  });
}

/** The first commit recorded wins, so that a retry cannot move a run onto a branch that has advanced. */
export async function pinBaseCommit(db: Db, id: string, baseCommit: string): Promise<string> {
  await db.run.updateMany({ where: { id, baseCommit: null }, data: { baseCommit } });
  const pinned = await db.run.findUniqueOrThrow({ where: { id }, select: { baseCommit: true } });
  return pinned.baseCommit ?? baseCommit;
}

export async function recordContainer(
  db: Db,
  id: string,
  container: Pick<Run, 'containerId' | 'image'>,
): Promise<void> {
  await db.run.updateMany({ where: { id, finishedAt: null }, data: container });
}

export async function markCancelRequested(db: Db, id: string): Promise<void> {
  await db.run.update({ where: { id }, data: { cancelRequestedAt: new Date() } });
}

export type RunEnd = Pick<Run, 'status' | 'outcome' | 'failure' | 'output' | 'costUsd'>;

export async function markFinished(db: Db, id: string, end: RunEnd): Promise<void> {
  const data = { ...end, failure: json(end.failure), output: json(end.output), finishedAt: new Date() };
  await db.run.update({ where: { id }, data });
}

function toRun(row: RunRow): Run {
  const { position, workspaceId, idempotencyKey, requestHash, lastSeq, cursors, ...shown } = row;
  return {
    ...shown,
    createdAt: row.createdAt.toISOString(),
    startedAt: iso(row.startedAt),
    cancelRequestedAt: iso(row.cancelRequestedAt),
    finishedAt: iso(row.finishedAt),
  } as Run;
}
