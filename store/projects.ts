import type { Scope } from '../domain/common';
import type { Page } from '../domain/page';
import type { Project, ProjectQuery, ProjectSettings } from '../domain/project';
import { notFound } from '../domain/refusal';
import { type Db, iso, json } from './database';
import type { Project as ProjectRow } from './generated/client';
import { archivedAt, pageArguments, toPage } from './paging';

export async function insertProject(
  db: Db,
  { workspaceId }: Scope,
  settings: ProjectSettings,
): Promise<Project> {
  return toProject(
    await db.project.create({ data: { ...settings, workspaceId, credential: json(settings.credential) } }),
  );
}

export async function updateProject(
  db: Db,
  { workspaceId }: Scope,
  id: string,
  { credential, ...changes }: Partial<ProjectSettings & { archivedAt: string | null }>,
): Promise<Project> {
  const data = { ...changes, ...(credential !== undefined && { credential: json(credential) }) };
  return toProject(await db.project.update({ where: { id, workspaceId }, data }));
}

export async function readProject(db: Db, { workspaceId }: Scope, id: string): Promise<Project> {
  const row = await db.project.findUnique({ where: { id, workspaceId } });
  if (!row) throw notFound('project', id);
  return toProject(row);
}

export async function selectProjects(
  db: Db,
  { workspaceId }: Scope,
  query: ProjectQuery,
): Promise<Page<Project>> {
  const where = { workspaceId, name: query.name, archivedAt: archivedAt(query.archived) };
  return toPage(await db.project.findMany(pageArguments(query, where)), query, toProject);
}

function toProject({ position, workspaceId, ...row }: ProjectRow): Project {
  return { ...row, archivedAt: iso(row.archivedAt), createdAt: row.createdAt.toISOString() } as Project;
}
