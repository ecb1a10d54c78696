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
import { STARTS_RUN } from './runs';
import { creates, type RouteTable } from './spec';

export const workflowRoutes = {
  'POST /workflows': {
    action: 'Validate a workflow and save it as a new version',
    body: WorkflowInput,
    ...creates(Workflow),
  },
  'POST /workflows/validate': {
    action: 'Validate a workflow without saving it',
    body: WorkflowInput,
    answer: Validation,
    changesNothing: true,
  },
  'POST /workflows/graph': {
    action: 'Draw a workflow',
    summary: "A workflow's nodes and routes, to draw",
    body: WorkflowInput,
    answer: WorkflowGraph,
    changesNothing: true,
  },
  'GET /workflows': {
    action: 'List workflows, each at its latest version',
    query: WorkflowQuery,
    answer: pageOf(Workflow),
  },
  'GET /workflows/:id': {
    action: 'Read a workflow, at its latest version or the one named',
    query: z.strictObject({ version: z.coerce.number().pipe(z.int32().min(1)).optional() }),
    answer: Workflow,
  },
  'POST /workflows/:id/runs': { action: 'Run the latest version', body: WorkflowRunInput, ...STARTS_RUN },
} satisfies RouteTable;
