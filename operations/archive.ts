// Archiving hides a thing from lists and stops new runs. Its history stays, and active runs finish.
import type { Scope } from '../domain/common/shapes';
import type { Project } from '../domain/project/project';
import { conflict } from '../domain/common/refusal';
import type { Task } from '../domain/task/task';
import { readProject, updateProject } from '../store/projects';
import { readTask, updateTask } from '../store/tasks';
import type { Services } from './services';

export async function setTaskArchived(
  { db }: Services,
  scope: Scope,
  id: string,
  archived: boolean,
): Promise<Task> {
  return updateTask(db, scope, id, archiving(await readTask(db, scope, id), archived));
}

export async function setProjectArchived(
  { db }: Services,
  scope: Scope,
  id: string,
  archived: boolean,
): Promise<Project> {
  return updateProject(db, scope, id, archiving(await readProject(db, scope, id), archived));
}

export function refuseIfArchived(thing: 'task' | 'project', { id, archivedAt }: Task | Project): void {
  if (archivedAt) {
    throw conflict(`The ${thing} is archived. Bring it back with \`runtree ${thing}s unarchive ${id}\`.`);
  }
}

function archiving({ archivedAt }: Task | Project, archived: boolean): { archivedAt: string | null } {
  return { archivedAt: archived ? (archivedAt ?? new Date().toISOString()) : null };
}
