// What the sweep needs to know of runs that have not finished, across all workspaces.
import type { Executor } from '../domain/run/orchestration';
import type { Db } from './database';
import type { Prisma, Run } from './generated/client';

const OPEN = { status: { in: ['queued', 'running', 'waiting'] } } satisfies Prisma.RunWhereInput;

const select = {
  id: true,
  position: true,
  kind: true,
  executor: true,
  parentRunId: true,
  wakeDueAt: true,
  status: true,
  projectId: true,
  taskId: true,
  engine: true,
  cancelRequestedAt: true,
} as const;

export type OpenRun = Pick<Run, keyof typeof select> & { executor: Executor };

/** Time for the ordinary wake-up to arrive first. */
const WAKE_GRACE_MS = 1000;

/** Runs whose start, cancellation or wake-up may have been lost in a crash. */
export async function selectDueRuns(db: Db): Promise<OpenRun[]> {
  const due: Prisma.RunWhereInput[] = [
    { status: 'queued', engine: { not: null } },
    { status: 'queued', executor: 'workflowRun', parentRunId: null },
    { ...OPEN, cancelRequestedAt: { not: null } },
    { wakeDueAt: { lt: new Date(Date.now() - WAKE_GRACE_MS) } },
  ];
  return (await db.run.findMany({ where: { OR: due }, select, orderBy: { position: 'asc' } })) as OpenRun[];
}

/** Runs that wait for a person, a signal or a time. Not an agent before its first turn, whose workflow may not have started yet. */
const PARKED = { status: 'waiting', NOT: { executor: 'agentRun', turn: 1 } } satisfies Prisma.RunWhereInput;
const PACES = { parked: PARKED, active: { ...OPEN, NOT: PARKED } };
export type Pace = keyof typeof PACES;

export async function selectOpenRuns(db: Db, pace: Pace, after: bigint, take: number): Promise<OpenRun[]> {
  const where = { ...PACES[pace], position: { gt: after } };
  return (await db.run.findMany({ where, select, orderBy: { position: 'asc' }, take })) as OpenRun[];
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
