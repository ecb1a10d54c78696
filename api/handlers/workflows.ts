import {
  drawWorkflow,
  getWorkflow,
  listWorkflows,
  saveWorkflow,
  validateWorkflow,
} from '../../operations/workflows/save';
import { startWorkflow } from '../../operations/workflows/start';
import type { workflowRoutes } from '../routes/workflows';
import type { Handlers } from './handler';

export const workflowHandlers: Handlers<typeof workflowRoutes> = {
  'POST /workflows': ({ services, actor, body }) => saveWorkflow(services, actor, body),
  'POST /workflows/validate': ({ services, actor, body }) => validateWorkflow(services, actor, body.source),
  'POST /workflows/graph': ({ body }) => drawWorkflow(body.source),
  'GET /workflows': ({ services, actor, query }) => listWorkflows(services, actor, query),
  'GET /workflows/:id': ({ services, actor, id, query }) => getWorkflow(services, actor, id, query.version),
  'POST /workflows/:id/runs': ({ services, actor, id, body }) => startWorkflow(services, actor, id, body),
};
