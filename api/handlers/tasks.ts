import { listTaskRuns } from '../../operations/runs/read';
import { startRun } from '../../operations/runs/start';
import { restartTask } from '../../operations/successors/restart';
import {
  getAttachment,
  getAttachmentContent,
  listAttachments,
  uploadAttachment,
} from '../../operations/tasks/uploads';
import { getTask, listTasks } from '../../operations/tasks/read';
import { createTask, editTask, setTaskArchived } from '../../operations/tasks/save';
import type { taskRoutes } from '../routes/tasks';
import type { Handlers } from './handler';

export const taskHandlers: Handlers<typeof taskRoutes> = {
  'POST /tasks': ({ services, actor, body }) => createTask(services, actor, body),
  'GET /tasks': ({ services, actor, query }) => listTasks(services, actor, query),
  'GET /tasks/:id': ({ services, actor, id }) => getTask(services, actor, id),
  'PATCH /tasks/:id': ({ services, actor, id, body }) => editTask(services, actor, id, body),
  'POST /tasks/:id/runs': ({ services, actor, id, body }) =>
    startRun(services, actor, id, body.priority && body),
  'GET /tasks/:id/runs': ({ services, actor, id, query }) => listTaskRuns(services, actor, id, query),
  'POST /tasks/:id/restart': ({ services, actor, id, body }) => restartTask(services, actor, id, body),
  'POST /tasks/:id/archive': ({ services, actor, id }) => setTaskArchived(services, actor, id, true),
  'POST /tasks/:id/unarchive': ({ services, actor, id }) => setTaskArchived(services, actor, id, false),

  'POST /attachments': ({ services, actor, query, bytes }) =>
    uploadAttachment(services, actor, query.name, bytes),
  'GET /attachments': ({ services, actor, query }) => listAttachments(services, actor, query),
  'GET /attachments/:id': ({ services, actor, id }) => getAttachment(services, actor, id),
  'GET /attachments/:id/content': ({ services, actor, id }) => getAttachmentContent(services, actor, id),
};
