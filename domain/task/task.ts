import { z } from 'zod';
import { AgentName, AgentSettings } from '../agent/agent';
import { Id, Timestamp } from '../common/shapes';
import { IssueLink } from '../forge/issue';
import { MAX_NOTES_BYTES } from '../sandbox/limits';
import { anyOf, ArchivedFilter, PageQuery } from '../common/page';
import { GitWorkflow } from '../publishing/publication';
import { Priority } from '../run/queue';
import { RunStatus } from '../run/status';
import { document, line, shorten } from '../common/text';

export const MAX_TITLE_LENGTH = 200;
const DERIVED_TITLE_LENGTH = 72;

export const TaskDefinition = AgentSettings.extend({
  title: line(MAX_TITLE_LENGTH),
  agent: AgentName.nullable().describe("Null takes the profile's"),
  profileId: Id.nullable().describe('Its settings apply where the task has none'),
  gitWorkflow: GitWorkflow.describe('What becomes of the work of a run that succeeds'),
  draft: z.boolean().describe('Opens the pull request as a draft'),
  priority: Priority,
  issue: IssueLink.nullable(),
  notes: document(MAX_NOTES_BYTES).nullable().describe('For people; the agent does not see them'),
  parentTaskId: Id.nullable(),
});
export type TaskDefinition = z.infer<typeof TaskDefinition>;

export const TASK_DEFAULTS: Omit<TaskDefinition, 'title' | 'prompt'> = {
  agent: null,
  profileId: null,
  model: null,
  reasoning: null,
  limits: {},
  budget: {},
  attachmentIds: [],
  ref: null,
  snapshotId: null,
  gitWorkflow: 'none',
  draft: false,
  priority: 'normal',
  issue: null,
  notes: null,
  parentTaskId: null,
};

export const TaskChanges = TaskDefinition.partial()
  .extend({
    projectId: Id.optional().describe("If given, it must be the task's own: a project never changes"),
  })
  .meta({ id: 'TaskChanges' });
export type TaskChanges = z.infer<typeof TaskChanges>;

export const TaskInput = TaskDefinition.partial()
  .required({ title: true, prompt: true })
  .extend({ projectId: Id })
  .meta({ id: 'TaskInput' });
export type TaskInput = z.infer<typeof TaskInput>;

/** The latest run, as the task list shows it. Null before the first. Once it has gone to a review, the status is the review's. */
const LatestRunMirror = z.object({
  latestRunId: Id.nullable(),
  attempt: z.int(),
  status: RunStatus.nullable(),
  outcome: z.string().nullable(),
  containerId: z.string().nullable(),
  branch: z.string().nullable(),
  startedAt: Timestamp.nullable(),
  finishedAt: Timestamp.nullable(),
});

export const Task = z
  .object({
    id: Id,
    projectId: Id,
    ...TaskDefinition.shape,
    ...LatestRunMirror.shape,
    totalCostUsd: z.number().describe('The known costs of all its runs, deleted ones included'),
    unpricedRuns: z.int().describe('How many runs are missing from that total'),
    workflowRunId: Id.nullable().describe("Set for the task of a workflow's agent node"),
    archivedAt: Timestamp.nullable(),
    createdAt: Timestamp,
  })
  .meta({ id: 'Task' });
export type Task = z.infer<typeof Task>;

export const TaskQuery = PageQuery.extend({
  projectId: Id.optional(),
  parentTaskId: Id.optional(),
  status: anyOf(RunStatus),
  search: line(MAX_TITLE_LENGTH).optional().describe('Text in the title, in any case'),
  archived: ArchivedFilter,
  includeNodes: z.stringbool().default(false).describe("Also the tasks of workflows' agent nodes"),
});
export type TaskQuery = z.infer<typeof TaskQuery>;

export function definitionOf(task: Task): TaskDefinition {
  return TaskDefinition.strip().parse(task);
}

/** The task that stands for a run which no task started. */
export function definitionFrom(spec: object): TaskDefinition {
  return TaskDefinition.strip().parse({ ...TASK_DEFAULTS, ...spec });
}

/** For a task that was given only a prompt. */
export function titleOf(prompt: string): string {
  return shorten(firstLineOf(prompt), DERIVED_TITLE_LENGTH);
}

/** Whether the title is just the prompt's first line, whole or shortened to any length. */
export function hasDerivedTitle({ title, prompt }: Pick<Task, 'title' | 'prompt'>): boolean {
  return title === shorten(firstLineOf(prompt), title.length);
}

function firstLineOf(prompt: string): string {
  const lines = prompt.split('\n').map((line) =>
    line
      .replace(/^#!.*|^#+ /, '')
      .replace(/[\s\p{Cc}]+/gu, ' ')
      .trim(),
  );
  return lines.find(Boolean) ?? 'Untitled';
}
