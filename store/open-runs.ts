// What the sweep needs to know of runs that have not finished, across all workspaces.
import type { Db } from './database';
import type { Prisma, Run } from './generated/client';

const OPEN = { status: { in: ['queued', 'running', 'waiting'] } } satisfies Prisma.RunWhereInput;

const select = {
  id: true,
  position: true,
  kind: true,
  status: true,
  projectId: true,
  taskId: true,
  engine: true,
  cancelRequestedAt: true,
} as const;

export type OpenRun = Pick<Run, keyof typeof select>;

/** Runs that should be moving, and may be waiting for a message that a crash swallowed. */
export async function selectDueRuns(db: Db): Promise<OpenRun[]> {
  const due = [{ status: 'queued', engine: { not: null } } as const, { cancelRequestedAt: { not: null } }];
  return db.run.findMany({ where: { ...OPEN, OR: due }, select, orderBy: { position: 'asc' } });
}

export async function selectOpenRuns(db: Db, after: bigint, take: number): Promise<OpenRun[]> {
  return db.run.findMany({
    where: { ...OPEN, position: { gt: after } },
    select,
    orderBy: { position: 'asc' },
    take,
  });
}

export async function selectRunStates(db: Db, ids: string[]): Promise<Pick<Run, 'id' | 'finishedAt'>[]> {
  return db.run.findMany({ where: { id: { in: ids } }, select: { id: true, finishedAt: true } });
}
