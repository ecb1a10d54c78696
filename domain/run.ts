import { z } from 'zod';
import { AgentSettings } from './agent';
import { CommitId, Id, Timestamp } from './common';
import { Failure } from './failure';
import { Limits } from './limits';
import { anyOf, PageQuery } from './page';
import { ProjectSettings } from './project';
import { RunStatus } from './status';
import { IssueLink, MAX_TITLE_LENGTH, TaskDefinition } from './task';
import { counted, line } from './text';

export const RunKind = z.enum(['agent', 'workflow', 'gate', 'human', 'end']);
export const TriggerKind = z.enum(['manual', 'schedule', 'workflow', 'git', 'webhook', 'email']);

export const Channel = z.enum(['api', 'cli', 'web']);
export const TriggerContext = z.looseObject({ channel: z.string().optional(), actor: z.string().optional() });
export type TriggerContext = z.infer<typeof TriggerContext>;

/** Everything that a run needs, frozen when it is accepted. Secrets are named, never copied. */
export const RunSpec = z
  .object({
    ...AgentSettings.shape,
    ...ProjectSettings.omit({ name: true }).shape,
    title: TaskDefinition.shape.title,
    gitWorkflow: TaskDefinition.shape.gitWorkflow,
    issue: IssueLink.nullable(),
    limits: Limits,
  })
  .meta({ id: 'RunSpec' });
export type RunSpec = z.infer<typeof RunSpec>;

export const ChangeSummary = z.object({ files: z.int(), additions: z.int(), deletions: z.int() });
export type ChangeSummary = z.infer<typeof ChangeSummary>;

export function describeChanges({ files, additions, deletions }: ChangeSummary): string {
  return files === 0 ? 'No files changed' : `${counted(files, 'file')} changed (+${additions} -${deletions})`;
}

export const Run = z
  .object({
    id: Id,
    kind: RunKind,
    title: z.string(),
    status: RunStatus,
    outcome: z.string().nullable().describe('For an agent: succeeded, unchanged, failed or error'),
    failure: Failure.nullable(),
    projectId: Id,
    taskId: Id.nullable(),
    parentRunId: Id.nullable(),
    nodeId: z.string().nullable(),
    attempt: z.int(),
    replayOfRunId: Id.nullable(),
    triggerKind: TriggerKind,
    triggerContext: TriggerContext,
    spec: RunSpec,
    output: z.unknown().describe("The agent's final answer, or null"),
    engine: z.string().nullable(),
    image: z.string().nullable(),
    containerId: z.string().nullable(),
    branch: z.string().nullable().describe('The branch that the work was pushed to'),
    baseCommit: CommitId.nullable(),
    commit: CommitId.nullable().describe('What the run left: its base commit if it changed nothing'),
    changes: ChangeSummary.nullable(),
    costUsd: z.number().nullable().describe('Null where the cost is not known'),
    createdAt: Timestamp,
    startedAt: Timestamp.nullable(),
    cancelRequestedAt: Timestamp.nullable(),
    finishedAt: Timestamp.nullable(),
  })
  .meta({ id: 'Run' });
export type Run = z.infer<typeof Run>;

const Moment = z.union(
  [z.iso.datetime({ offset: true }), z.iso.date()],
  'must be an ISO 8601 date, or time with a zone',
);

export const RunQuery = PageQuery.extend({
  projectId: Id.optional(),
  taskId: Id.optional(),
  parentRunId: z
    .union([Id, z.literal('none')], 'must be an id, or "none"')
    .optional()
    .describe('"none" lists runs without a parent'),
  status: anyOf(RunStatus),
  kind: anyOf(RunKind),
  triggerKind: anyOf(TriggerKind),
  createdAfter: Moment.optional().describe('Inclusive'),
  createdBefore: Moment.optional(),
  search: line(MAX_TITLE_LENGTH).optional().describe('Text in the title, in any case'),
});
export type RunQuery = z.infer<typeof RunQuery>;

export const ReplayInput = z
  .strictObject({
    overrides: AgentSettings.partial().extend({ title: RunSpec.shape.title.optional() }).optional(),
  })
  .meta({ id: 'ReplayInput' });
export type ReplayInput = z.infer<typeof ReplayInput>;
