// Workflows as the API takes and shows them.
import { z } from 'zod';
import { AgentSettings } from '../agent/agent';
import { Id, Timestamp } from '../common/shapes';
import { IssueLink } from '../forge/issue';
import { MAX_WORKFLOW_BYTES } from '../sandbox/limits';
import { PageQuery } from '../common/page';
import { FieldError } from '../common/refusal';
import { Priority } from '../run/queue';
import { InputValues } from '../run/requests';
import { Overrides } from '../run/spec';
import { TaskDefinition } from '../task/task';
import { document } from '../common/text';
import { InputDeclaration, WorkflowName } from './file';

export const WorkflowInput = z
  .strictObject({
    source: document(MAX_WORKFLOW_BYTES).describe('The YAML text. A name that exists gets a new version'),
    projectId: Id.nullish().describe('The default project'),
  })
  .meta({ id: 'WorkflowInput' });
export type WorkflowInput = z.infer<typeof WorkflowInput>;

export const Validation = z
  .object({ name: z.string(), inputs: z.record(z.string(), InputDeclaration), warnings: z.array(FieldError) })
  .meta({ id: 'Validation' });
export type Validation = z.infer<typeof Validation>;

export const Workflow = z
  .object({
    id: Id,
    ...Validation.shape,
    version: z.int(),
    source: z.string(),
    publishes: z.boolean().describe('Whether one of its own ends pushes the work'),
    projectId: Id.nullable(),
    createdAt: Timestamp.describe('Of this version'),
  })
  .meta({ id: 'Workflow' });
export type Workflow = z.infer<typeof Workflow>;

export const WorkflowQuery = PageQuery.extend({ name: WorkflowName.optional() });
export type WorkflowQuery = z.infer<typeof WorkflowQuery>;

export const AgentOverrides = Overrides.pick({
  agent: true,
  profileId: true,
  model: true,
  reasoning: true,
  budget: true,
  limits: true,
}).describe('For every agent of the workflow. A budget in dollars is for all of them together');
export type AgentOverrides = z.infer<typeof AgentOverrides>;

export const WorkflowRunInput = z
  .strictObject({
    inputs: InputValues.default({}),
    projectId: Id.optional(),
    title: TaskDefinition.shape.title.optional(),
    issue: IssueLink.optional(),
    attachmentIds: AgentSettings.shape.attachmentIds.optional().describe('Every agent gets them'),
    overrides: AgentOverrides.optional(),
    priority: Priority.optional().describe("In the queue. Default: the workflow's"),
    ref: AgentSettings.shape.ref.default(null),
    snapshotId: AgentSettings.shape.snapshotId.default(null),
  })
  .meta({ id: 'WorkflowRunInput' });
export type WorkflowRunInput = z.infer<typeof WorkflowRunInput>;
