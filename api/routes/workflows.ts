import { z } from 'zod';
import { pageOf } from '../../domain/common/page';
import { WorkflowGraph } from '../../domain/workflow/graph';
import {
  Validation,
  Workflow,
  WorkflowInput,
  WorkflowQuery,
  WorkflowRunInput,
} from '../../domain/workflow/saved';
import { drawWorkflow } from '../../operations/workflows/draw';
import { getWorkflow, listWorkflows, saveWorkflow, validateWorkflow } from '../../operations/workflows/save';
import { startWorkflow } from '../../operations/workflows/start';
import { route, STARTS_RUN } from '../route';

export const workflowRoutes = [
  route(
    'POST /workflows',
    {
      summary: 'Validate a workflow and save it as a new version',
      body: WorkflowInput,
      answer: Workflow,
      creates: true,
    },
    ({ services, actor, body }) => saveWorkflow(services, actor, body),
  ),
  route(
    'POST /workflows/validate',
    {
      summary: 'Validate a workflow without saving it',
      body: WorkflowInput,
      answer: Validation,
      changesNothing: true,
    },
    ({ services, actor, body }) => validateWorkflow(services, actor, body.source),
  ),
  route(
    'POST /workflows/graph',
    {
      summary: "A workflow's nodes and routes, to draw",
      body: WorkflowInput,
      answer: WorkflowGraph,
      changesNothing: true,
    },
    ({ body }) => Promise.resolve(drawWorkflow(body.source)),
  ),
  route(
    'GET /workflows',
    { summary: 'List workflows, each at its latest version', query: WorkflowQuery, answer: pageOf(Workflow) },
    ({ services, actor, query }) => listWorkflows(services, actor, query),
  ),
  route(
    'GET /workflows/:id',
    {
      summary: 'Read a workflow, at its latest version or the one named',
      query: z.strictObject({ version: z.coerce.number().pipe(z.int32().min(1)).optional() }),
      answer: Workflow,
    },
    ({ services, actor, id, query }) => getWorkflow(services, actor, id, query.version),
  ),
  route(
    'POST /workflows/:id/runs',
    { summary: 'Run the latest version', body: WorkflowRunInput, ...STARTS_RUN },
    ({ services, actor, id, body }) => startWorkflow(services, actor, id, body),
  ),
];
