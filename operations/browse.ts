// Reads. Each is served from Postgres, so history outlives Temporal's retention.
import type { Scope } from '../domain/common';
import type { Page } from '../domain/page';
import type { Project, ProjectQuery } from '../domain/project';
import { conflict } from '../domain/refusal';
import type { Run, RunQuery } from '../domain/run';
import { isFinal } from '../domain/status';
import type { Task, TaskQuery } from '../domain/task';
import { readProject, selectProjects } from '../store/projects';
import { readRun, selectRuns } from '../store/runs';
import { readTask, selectTasks } from '../store/tasks';
import { readPatch } from '../store/work';
import type { Services } from './services';

export function getProject({ db }: Services, scope: Scope, id: string): Promise<Project> {
  return readProject(db, scope, id);
}

export function listProjects({ db }: Services, scope: Scope, query: ProjectQuery): Promise<Page<Project>> {
  return selectProjects(db, scope, query);
}

export function getTask({ db }: Services, scope: Scope, id: string): Promise<Task> {
  return readTask(db, scope, id);
}

export function listTasks({ db }: Services, scope: Scope, query: TaskQuery): Promise<Page<Task>> {
  return selectTasks(db, scope, query);
}

export function getRun({ db }: Services, scope: Scope, id: string): Promise<Run> {
  return readRun(db, scope, id);
}

export function listRuns({ db }: Services, scope: Scope, query: RunQuery): Promise<Page<Run>> {
  return selectRuns(db, scope, query);
}

export async function listTaskRuns(
  { db }: Services,
  scope: Scope,
  taskId: string,
  query: RunQuery,
): Promise<Page<Run>> {
  await readTask(db, scope, taskId);
  return selectRuns(db, scope, { ...query, taskId });
}

/** Empty if the run left no changes. */
export async function getDiff({ db }: Services, scope: Scope, runId: string): Promise<Buffer> {
  const { status } = await readRun(db, scope, runId);
  if (!isFinal(status)) throw conflict(`The run is still ${status}. Its diff exists once it has ended.`);
  return readPatch(db, runId);
}
