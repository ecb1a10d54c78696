import { z } from 'zod';
import { pageOf, PageQuery } from '../../domain/common/page';
import { Priority } from '../../domain/run/queue';
import { RunQuery } from '../../domain/run/requests';
import { Run } from '../../domain/run/run';
import { MAX_ATTACHMENT_BYTES } from '../../domain/sandbox/limits';
import { Task, TaskChanges, TaskInput, TaskQuery } from '../../domain/task/task';
import { Attachment, AttachmentName } from '../../domain/task/upload';
import { STARTS_RUN } from './runs';
import { creates, type RouteTable } from './spec';

export const taskRoutes = {
  'POST /tasks': { action: 'Create a task', body: TaskInput, ...creates(Task) },
  'GET /tasks': { action: 'List tasks', query: TaskQuery, answer: pageOf(Task) },
  'GET /tasks/:id': { action: 'Read a task', answer: Task },
  'PATCH /tasks/:id': {
    action: 'Change a task',
    summary: 'Change a task; its runs stay as they are',
    body: TaskChanges,
    answer: Task,
  },
  'POST /tasks/:id/runs': {
    action: 'Start a run',
    body: z.strictObject({ priority: Priority.optional().describe("In the queue. Default: the task's") }),
    ...STARTS_RUN,
  },
  'GET /tasks/:id/runs': {
    action: "List a task's attempts",
    query: RunQuery.omit({ taskId: true }),
    answer: pageOf(Run),
  },
  'POST /tasks/:id/restart': {
    action: 'Restart a task',
    summary: 'Restart a task, changing the given fields first',
    body: TaskChanges,
    ...STARTS_RUN,
  },
  'POST /tasks/:id/archive': {
    action: 'Archive a task',
    summary: 'Archive a task, keeping its history',
    answer: Task,
  },
  'POST /tasks/:id/unarchive': { action: 'Bring an archived task back', answer: Task },

  'POST /attachments': {
    action: 'Upload a file for tasks to attach',
    query: z.strictObject({ name: AttachmentName }),
    upload: { maxBytes: MAX_ATTACHMENT_BYTES },
    ...creates(Attachment),
  },
  'GET /attachments': { action: 'List attachments', query: PageQuery, answer: pageOf(Attachment) },
  'GET /attachments/:id': { action: "Read an attachment's name and size", answer: Attachment },
  'GET /attachments/:id/content': { action: 'Download an attachment', answer: 'application/octet-stream' },
} satisfies RouteTable;
