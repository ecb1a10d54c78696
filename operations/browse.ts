// Reads. Each is served from Postgres, so history outlives Temporal's retention.
import type { Scope } from '../domain/common/shapes';
import type { Page } from '../domain/common/page';
import type { Project, ProjectQuery } from '../domain/project/project';
import { conflict } from '../domain/common/refusal';
import { type DiffQuery, diffRange, type Run, type RunQuery } from '../domain/run/run';
import { isFinal } from '../domain/run/status';
import type { Task, TaskQuery } from '../domain/task/task';
import { buildTree, type RunTree } from '../domain/run/tree';
import { readProject, selectProjects } from '../store/projects';
import { readRun, selectRuns, selectTree } from '../store/runs';
import { readTask, selectTasks } from '../store/tasks';
import { readPatch } from '../store/work';
import { readAsidePatch } from './runs/left-aside';
import { refuseIfPruned } from './runs/retention';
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

export async function getTree({ db }: Services, scope: Scope, runId: string): Promise<RunTree> {
  return buildTree(await selectTree(db, await readRun(db, scope, runId)), Date.now());
}

/** Empty if the run left no changes. An approval has its diff while it waits. */
export async function getDiff(
  { db }: Services,
  scope: Scope,
  runId: string,
  query: DiffQuery,
): Promise<Buffer> {
  const run = await readRun(db, scope, runId);
  if (query.aside) return readAsidePatch(db, run, query.aside);
  if (!isFinal(run.status) && run.kind !== 'human') {
    throw conflict(`The run is still ${run.status}. Its diff exists once it has ended.`);
  }
  const range = diffRange(run, query);
  if (range) refuseIfPruned(run);
  return range ? readPatch(db, run.projectId, range) : Buffer.alloc(0);
}
