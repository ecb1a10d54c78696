import { monthOf } from '../domain/usage/budget';
import type { Scope } from '../domain/common/shapes';
import type { Named } from '../domain/common/names';
import type { Page } from '../domain/common/page';
import type { Project, ProjectQuery, ProjectSettings } from '../domain/project/project';
import { notFound } from '../domain/common/refusal';
import { json, lockName, withIsoTimes, type Db } from './database';
import type { Prisma, Project as ProjectRow } from './generated/client';
import { archivedAt, pageArguments, toPage } from './paging';

type Changes = Partial<ProjectSettings & { archivedAt: string | null }>;

export async function insertProject(
  db: Db,
  { workspaceId }: Scope,
  settings: ProjectSettings,
): Promise<Project> {
  const data = { ...settings, ...documentsOf(settings), workspaceId };
  return toProject(await db.project.create({ data, include: thisMonth() }));
}

export async function updateProject(
  db: Db,
  { workspaceId }: Scope,
  id: string,
  changes: Changes,
): Promise<Project> {
  const data = { ...changes, ...documentsOf(changes) };
  return toProject(await db.project.update({ where: { id, workspaceId }, data, include: thisMonth() }));
}

/** The columns that hold JSON or NULL. */
function documentsOf({
  credential,
  forge,
  author,
  verify,
}: Changes): Record<'credential' | 'forge' | 'author' | 'verify', ReturnType<typeof json> | undefined> {
  const column = (value: unknown): ReturnType<typeof json> | undefined =>
    value === undefined ? undefined : json(value);
  return {
    credential: column(credential),
    forge: column(forge),
    author: column(author),
    verify: column(verify),
  };
}

export async function readProject(db: Db, { workspaceId }: Scope, id: string): Promise<Project> {
  const row = await db.project.findUnique({ where: { id, workspaceId }, include: thisMonth() });
  if (!row) throw notFound('project', id);
  return toProject(row);
}

export async function selectProjects(
  db: Db,
  { workspaceId }: Scope,
  query: ProjectQuery,
): Promise<Page<Project>> {
  const where = { workspaceId, name: query.name, archivedAt: archivedAt(query.archived) };
  const rows = await db.project.findMany({ ...pageArguments(query, where), include: thisMonth() });
  return toPage(rows, query, toProject);
}

/** Other changes of the project wait until the transaction ends. */
export async function lockProject(tx: Db, scope: Scope, id: string): Promise<Project> {
  await tx.$executeRaw`SELECT FROM projects WHERE id = ${id}::uuid AND workspace_id = ${scope.workspaceId}::uuid FOR NO KEY UPDATE`;
  return readProject(tx, scope, id);
}

/** With the archived ones. */
export async function loadProjects(db: Db, { workspaceId }: Scope): Promise<Project[]> {
  return (await db.project.findMany({ where: { workspaceId }, include: thisMonth() })).map(toProject);
}

export function selectArchivedProjects(db: Db, ids: string[]): Promise<Named[]> {
  const where = { id: { in: ids }, archivedAt: { not: null } };
  return db.project.findMany({ where, select: { id: true, name: true }, orderBy: { name: 'asc' } });
}

/** Returns the names in use, which stay so until the transaction ends. An archived project has given up its name. */
export async function lockProjectNames(tx: Db, { workspaceId }: Scope): Promise<Named[]> {
  await lockName(tx, `projects:${workspaceId}`);
  const where = { workspaceId, archivedAt: null };
  return tx.project.findMany({ where, select: { id: true, name: true }, orderBy: { position: 'asc' } });
}

function thisMonth(): { spending: { where: Prisma.SpendingWhereInput } } {
  return { spending: { where: { month: monthOf(new Date().toISOString()) } } };
}

function toProject({
  position,
  workspaceId,
  spending,
  ...row
}: ProjectRow & { spending: { usd: number }[] }): Project {
  return { ...withIsoTimes(row), spentThisMonthUsd: spending[0]?.usd ?? 0 } as Project;
}
