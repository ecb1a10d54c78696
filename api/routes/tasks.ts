import { z } from 'zod';
import { pageOf } from '../../domain/common/page';
import { Run, RunQuery } from '../../domain/run/run';
import { Task, TaskChanges, TaskInput, TaskQuery } from '../../domain/task/task';
import { setTaskArchived } from '../../operations/archive';
import { getTask, listTaskRuns, listTasks } from '../../operations/browse';
import { restartTask } from '../../operations/successors/restart';
import { createTask, editTask } from '../../operations/tasks/save';
import { startRun } from '../../operations/runs/start';
import { route, STARTS_RUN } from '../route';

export const taskRoutes = [
  route(
    'POST /tasks',
    { summary: 'Create a task', body: TaskInput, answer: Task, creates: true },
    ({ services, actor, body }) => createTask(services, actor, body),
  ),
  route(
    'GET /tasks',
    { summary: 'List tasks', query: TaskQuery, answer: pageOf(Task) },
    ({ services, actor, query }) => listTasks(services, actor, query),
  ),
  route('GET /tasks/:id', { summary: 'Read a task', answer: Task }, ({ services, actor, id }) =>
    getTask(services, actor, id),
  ),
  route(
    'PATCH /tasks/:id',
    { summary: 'Change a task; its runs stay as they are', body: TaskChanges, answer: Task },
    ({ services, actor, id, body }) => editTask(services, actor, id, body),
  ),
  route(
    'POST /tasks/:id/runs',
    { summary: 'Start a run', body: z.strictObject({}), ...STARTS_RUN },
    ({ services, actor, id }) => startRun(services, actor, id),
  ),
  route(
    'GET /tasks/:id/runs',
    { summary: "List a task's attempts", query: RunQuery.omit({ taskId: true }), answer: pageOf(Run) },
    ({ services, actor, id, query }) => listTaskRuns(services, actor, id, query),
  ),
  route(
    'POST /tasks/:id/restart',
    { summary: 'Restart a task, changing the given fields first', body: TaskChanges, ...STARTS_RUN },
    ({ services, actor, id, body }) => restartTask(services, actor, id, body),
  ),
  route(
    'POST /tasks/:id/archive',
    { summary: 'Archive a task, keeping its history', answer: Task },
    ({ services, actor, id }) => setTaskArchived(services, actor, id, true),
  ),
  route(
    'POST /tasks/:id/unarchive',
    { summary: 'Bring an archived task back', answer: Task },
    ({ services, actor, id }) => setTaskArchived(services, actor, id, false),
  ),
];
