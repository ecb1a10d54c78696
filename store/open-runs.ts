// What the sweep needs to know of runs that have not finished, across all workspaces.
import type { Executor } from '../domain/run/orchestration';
import type { Db } from './database';
import { HOLDS_SLOT } from './engines';
import { Prisma, type Run } from './generated/client';

const OPEN = { status: { in: ['queued', 'running', 'waiting'] } } satisfies Prisma.RunWhereInput;
const IS_OPEN = Prisma.sql`status IN ('queued', 'running', 'waiting')`;

type Columns = 'id' | 'kind' | 'parentRunId' | 'status' | 'projectId' | 'taskId';
export interface OpenRun extends Pick<Run, Columns | 'createdAt' | 'wakeDueAt' | 'cancelRequestedAt'> {
  executor: Executor;
  /** The engine on which it holds a slot. */
  engine: string | null;
}

/** Those that wait come last, since there may be thousands, and nobody is held up by them. */
function selectWhere(db: Db, condition: Prisma.Sql): Promise<OpenRun[]> {
  return db.$queryRaw`
    SELECT id, kind::text, executor, parent_run_id AS "parentRunId", status::text, project_id AS "projectId", task_id AS "taskId",
      created_at AS "createdAt", wake_due_at AS "wakeDueAt", cancel_requested_at AS "cancelRequestedAt",
      CASE WHEN ${HOLDS_SLOT} THEN engine END AS engine
    FROM runs WHERE ${condition} ORDER BY status = 'waiting', position`;
}

/** Time for the ordinary wake-up to arrive first. */
const WAKE_GRACE_MS = 1000;

function isWakeOverdue(): Prisma.Sql {
  return Prisma.sql`wake_due_at < ${new Date(Date.now() - WAKE_GRACE_MS)}`;
}

/** Runs with a slot on that engine whose start, cancellation or wake-up may have been lost in a crash. */
export function selectDueOnEngine(db: Db, engine: string): Promise<OpenRun[]> {
  return selectWhere(
    db,
    Prisma.sql`${HOLDS_SLOT} AND engine = ${engine}
      AND (status = 'queued' OR cancel_requested_at IS NOT NULL OR ${isWakeOverdue()})`,
  );
}

/** The same of the runs that hold no slot. One that needs a slot is started once it has one. */
export function selectDueWithoutSlot(db: Db): Promise<OpenRun[]> {
  return selectWhere(
    db,
    Prisma.sql`NOT (${HOLDS_SLOT}) AND (
      status = 'queued' AND executor <> 'agentRun' AND parent_run_id IS NULL
      OR ${IS_OPEN} AND cancel_requested_at IS NOT NULL
      OR ${isWakeOverdue()})`,
  );
}

export async function selectOpenIds(db: Db, createdBefore: Date): Promise<string[]> {
  const [{ ids }] = await db.$queryRaw<[{ ids: string[] }]>`
    SELECT ARRAY(SELECT id FROM runs WHERE ${IS_OPEN} AND created_at < ${createdBefore} ORDER BY position) AS ids`;
  return ids;
}

export function selectOpenRuns(db: Db, ids: string[]): Promise<OpenRun[]> {
  return selectWhere(db, Prisma.sql`id = ANY (${ids}::uuid[]) AND finished_at IS NULL`);
}

export function readSlotState(
  db: Db,
  id: string,
): Promise<Pick<Run, 'status' | 'engine' | 'turn' | 'finishedAt'>> {
  return db.run.findUniqueOrThrow({
    where: { id },
    select: { status: true, engine: true, turn: true, finishedAt: true },
  });
}

/** Deleted runs are left out, so that no work is saved for them later. */
export async function selectRunStates(
  db: Db,
  ids: string[],
): Promise<Pick<Run, 'id' | 'turn' | 'finishedAt'>[]> {
  return db.run.findMany({
    where: { id: { in: ids }, deletedAt: null },
    select: { id: true, turn: true, finishedAt: true },
  });
}

export async function selectBusyProjects(db: Db): Promise<string[]> {
  return (await db.run.groupBy({ by: 'projectId', where: OPEN })).map(({ projectId }) => projectId);
}
