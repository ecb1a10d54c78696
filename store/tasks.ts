import type { Scope } from '../domain/common/shapes';
import type { ArchivedFilter, Page } from '../domain/common/page';
import { notFound } from '../domain/common/refusal';
import type { Run } from '../domain/run/run';
import type { Task, TaskDefinition, TaskQuery } from '../domain/task/task';
import { json, withIsoTimes, type Db } from './database';
import type { Prisma, Task as TaskRow, TaskCost } from './generated/client';
import { oneOf, pageArguments, toPage } from './paging';
import { titleFilters } from './title-search';

const include = { cost: true } as const;

export async function insertTask(
  db: Db,
  { workspaceId }: Scope,
  projectId: string,
  definition: TaskDefinition & { workflowRunId?: string },
): Promise<Task> {
  return toTask(
    await db.task.create({ data: { ...definition, workspaceId, projectId, issue: json(definition.issue) } }),
  );
}

export async function updateTask(
  db: Db,
  { workspaceId }: Scope,
  id: string,
  { issue, ...changes }: Partial<TaskDefinition & { archivedAt: string | null }>,
): Promise<Task> {
  const data = { ...changes, ...(issue !== undefined && { issue: json(issue) }) };
  return toTask(await db.task.update({ where: { id, workspaceId }, data, include }));
}

export async function readTask(db: Db, { workspaceId }: Scope, id: string): Promise<Task> {
  const row = await db.task.findUnique({ where: { id, workspaceId }, include });
  if (!row) throw notFound('task', id);
  return toTask(row);
}

/** Edits and starts of one task take turns, so each sees the attempt before it. */
export async function lockTask(tx: Db, scope: Scope, id: string): Promise<Task> {
  await tx.$executeRaw`
    SELECT FROM tasks WHERE id = ${id}::uuid AND workspace_id = ${scope.workspaceId}::uuid FOR NO KEY UPDATE`;
  return readTask(tx, scope, id);
}

/** Any unfinished run of the task. It need not be the latest, since replays and triggers start beside others. */
export function findActiveRun(
  db: Db,
  taskId: string,
): Promise<Pick<Run, 'id' | 'attempt' | 'status'> | null> {
  return db.run.findFirst({
    where: { taskId, status: { in: ['queued', 'running', 'waiting'] } },
    select: { id: true, attempt: true, status: true },
  });
}

/** Oldest first, without archived ones. */
export async function loadSubtasks(db: Db, parentTaskId: string): Promise<Task[]> {
  const where = { parentTaskId, archivedAt: null, workflowRunId: null };
  return (await db.task.findMany({ where, orderBy: { position: 'asc' } })).map(toTask);
}

/** The task and those above it. Empty if the project has no such task. */
export async function selectLineage(db: Db, projectId: string, id: string): Promise<string[]> {
  const rows = await db.$queryRaw<{ id: string }[]>`
    WITH RECURSIVE lineage AS (
      SELECT id, parent_task_id FROM tasks WHERE id = ${id}::uuid AND project_id = ${projectId}::uuid
      UNION
      SELECT tasks.id, tasks.parent_task_id FROM tasks JOIN lineage ON tasks.id = lineage.parent_task_id
    )
    SELECT id FROM lineage`;
  return rows.map((row) => row.id);
}

export async function selectTasks(db: Db, { workspaceId }: Scope, query: TaskQuery): Promise<Page<Task>> {
  const where = {
    workspaceId,
    projectId: query.projectId,
    parentTaskId: query.parentTaskId,
    workflowRunId: query.includeNodes ? undefined : null,
    status: oneOf(query.status),
    ...archivedWithProject(query.archived),
  };
  const AND = [where, ...(await titleFilters(db, query.search))];
  return toPage(await db.task.findMany({ ...pageArguments(query, { AND }), include }), query, toTask);
}

/** The tasks of an archived project count as archived. */
function archivedWithProject(filter: ArchivedFilter): Pick<Prisma.TaskWhereInput, 'AND' | 'NOT'> {
  const active = { archivedAt: null, project: { archivedAt: null } };
  return { false: { AND: active }, true: { NOT: active }, any: {} }[filter];
}

function toTask({ position, workspaceId, cost, ...row }: TaskRow & { cost?: TaskCost | null }): Task {
  const { totalCostUsd = 0, unpricedRuns = 0 } = cost ?? {};
  return { ...withIsoTimes(row), totalCostUsd, unpricedRuns } as Task;
}
