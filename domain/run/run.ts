import { z } from 'zod';
import { CommitId, Id, Timestamp } from '../common/shapes';
import { counted } from '../common/text';
import { Handover, IssueText } from '../forge/issue';
import { TestFacts } from '../proof/output';
import { ProofPlan, ProofRow } from '../proof/plan';
import { Consent, PullRequestLink, Revision } from '../publishing/publication';
import { Since } from '../review/comment';
import { Usage } from '../usage/budget';
import { SentBack } from '../workflow/combination';
import { Failure } from './failure';
import { Feedback } from './feedback';
import { WorkflowFollowUp } from './follow-up';
import { Question } from './message';
import { Priority, QueuePlace } from './queue';
import { RunSpec } from './spec';
import { RunStatus } from './status';

export const RunKind = z.enum(['agent', 'workflow', 'gate', 'human', 'end', 'shell']);
export const TriggerKind = z.enum(['manual', 'schedule', 'workflow', 'git', 'webhook', 'email']);

export const TriggerContext = z.looseObject({
  channel: z.string().optional(),
  actor: z.string().optional(),
  trigger: z.string().optional(),
});

export const ChangeSummary = z.object({
  files: z.int(),
  additions: z.int(),
  deletions: z.int(),
  ciFiles: z.array(z.string()).optional().describe("The CI's own files among them, up to 100"),
  generated: z
    .array(z.string())
    .optional()
    .describe(
      'Those among them that `.gitattributes` marked as `linguist-generated` at the origin, up to 100',
    ),
  merged: z
    .string()
    .optional()
    .describe('The base branch, if it was merged. What came with it is not counted'),
});
export type ChangeSummary = z.infer<typeof ChangeSummary>;

export const NO_CHANGES: ChangeSummary = { files: 0, additions: 0, deletions: 0 };

export function describeChanges({ files, additions, deletions, ciFiles, merged }: ChangeSummary): string {
  const besides = merged ? `, beside a merge of ${merged}` : '';
  if (files === 0) return `No files changed${besides}`;
  return `${counted(files, 'file')} changed (+${additions} -${deletions})${ciFiles ? ' with CI files' : ''}${besides}`;
}

/** What an attempt is told when it follows a rate limit or an exhausted quota. */
export const Recovery = z.object({
  waits: z.int().describe('How often its profile has waited so far'),
  triedProfileIds: z.array(Id),
  notBefore: Timestamp.nullable(),
  commit: CommitId.nullable().describe('The unfinished work that it goes on with'),
});
export type Recovery = z.infer<typeof Recovery>;

/** Marks a `run` or `prove` gate that is run again, since the work has changed after it passed. */
export const Recheck = z.object({
  ofRunId: Id.describe("The gate's run before this one"),
  path: z.array(z.string()).describe('The names of the nodes from the root down to the gate'),
  before: z.string().describe('The node that is entered if it passes'),
});
export type Recheck = z.infer<typeof Recheck>;

/** What a run was handed, beside its spec. */
export const RunInput = z.object({
  inputs: z
    .record(z.string(), z.unknown())
    .optional()
    .describe("A workflow's inputs with their defaults, or what a trigger gave a task"),
  item: z.unknown().optional().describe('For a branch of `each`'),
  feedback: Feedback.optional(),
  recovery: Recovery.optional(),
  recheck: Recheck.optional(),
  plan: ProofPlan.optional().describe('For a `prove` gate, once it has split the change'),
  row: ProofRow.optional().describe('For a run below a `prove` gate'),
  revision: Revision.optional(),
  followUp: WorkflowFollowUp.optional(),
  sentBack: SentBack.optional(),
  hasEarlierWork: z
    .boolean()
    .optional()
    .describe('For an agent of such a follow-up: its `unchanged` is routed as `succeeded`'),
  handover: Handover.optional().describe('What the issue said when the run was asked for'),
  consent: Consent.optional().describe('For a run that a person started with `publish`'),
  issue: IssueText.optional().describe('Read from the forge as the root run began'),
  shell: z
    .object({ userId: Id, runId: Id.nullable() })
    .optional()
    .describe("Who opened the shell, and at which run's commit"),
});
export type RunInput = z.infer<typeof RunInput>;

export const Run = z
  .object({
    id: Id,
    kind: RunKind,
    title: z.string(),
    status: RunStatus,
    outcome: z
      .string()
      .nullable()
      .describe("What `next` routes: succeeded, unchanged, failed, error, a person's choice, …"),
    failure: Failure.nullable(),
    message: z.string().nullable(),
    warning: z.string().nullable().describe('For an approval that waits: why nobody can decide it'),
    whoMayApprove: z
      .array(z.string())
      .nullable()
      .describe(
        "For an approval that waits: the members who may say yes, if the project's review policy limits that",
      ),
    question: Question.nullable().describe('What its agent has asked, while the run waits for the answer'),
    priority: Priority,
    queue: QueuePlace.nullable().describe('While it waits for a slot'),
    projectId: Id,
    taskId: Id.nullable(),
    rootRunId: Id,
    parentRunId: Id.nullable(),
    nodeId: z.string().nullable(),
    attempt: z.int().describe('Counts the runs of a task, or of a node in its body'),
    visit: z.int().describe("Counts a node's visits; a retry is no new visit"),
    follows: z.array(Id).describe('The runs of the same body that led to this one'),
    followUpOfRunId: Id.nullable().describe(
      'The run that this one goes on from, in its conversation if the agent is the same',
    ),
    continuedInRunId: Id.nullable().describe(
      'The attempt that took over after a rate limit or an exhausted quota, or the review that publishes its work',
    ),
    replayOfRunId: Id.nullable(),
    reusedFromRunId: Id.nullable().describe(
      'Set where a replay or a proof took the result of an earlier run, and ran nothing',
    ),
    triggerKind: TriggerKind,
    triggerContext: TriggerContext,
    spec: RunSpec,
    input: RunInput,
    output: z.unknown(),
    testFacts: TestFacts.nullable().describe('For a `run` gate. A `prove` gate has them in its output'),
    exitCode: z.int().nullable(),
    decidedBy: z.string().nullable(),
    comment: z.string().nullable(),
    engine: z.string().nullable(),
    image: z.string().nullable(),
    imageReason: z.string().nullable(),
    containerId: z.string().nullable(),
    branch: z.string().nullable().describe('The branch that the work was pushed to'),
    pullRequest: PullRequestLink.nullable(),
    originCommit: CommitId.nullable().describe('Where the root run began'),
    baseCommit: CommitId.nullable().describe('Where this run began'),
    commit: CommitId.nullable().describe('What it left, checked or approved'),
    changes: ChangeSummary.nullable(),
    usage: Usage.describe("The run's own, as the gateway has counted it so far"),
    costUsd: z.number().nullable().describe("The run's own cost so far. Null if a call of it has no price"),
    totalCostUsd: z.number().describe('With the known costs of all runs below it'),
    unpricedRuns: z.int().describe('How many runs are missing from that total'),
    createdAt: Timestamp,
    startedAt: Timestamp.nullable(),
    cancelRequestedAt: Timestamp.nullable(),
    finishedAt: Timestamp.nullable(),
    logPrunedAt: Timestamp.nullable().describe('When retention removed its events'),
    workPrunedAt: Timestamp.nullable().describe('When retention removed its commits, diff and conversation'),
  })
  .meta({ id: 'Run' });
export type Run = z.infer<typeof Run>;

export const DiffQuery = z.strictObject({
  since: Since.optional().describe(
    "`origin`: also what the runs before it changed, as for a follow-up. A run's id: how the change differs from that run's, without what came with a newer base",
  ),
  aside: z.coerce
    .number()
    .pipe(z.int32().min(1))
    .optional()
    .describe('Instead, the work left aside with this number'),
});
export type DiffQuery = z.infer<typeof DiffQuery>;

/** An approval and an end are about all the work so far. Any other run's diff is what it changed itself. */
export function coversAllWork(kind: Run['kind']): boolean {
  return kind === 'human' || kind === 'end';
}

export function diffRange(
  run: Pick<Run, 'kind' | 'originCommit' | 'baseCommit' | 'commit'>,
  { since }: DiffQuery = {},
): { from: string; to: string } | undefined {
  const from = since || coversAllWork(run.kind) ? run.originCommit : run.baseCommit;
  return from && run.commit && from !== run.commit ? { from, to: run.commit } : undefined;
}

export const DeletedRun = z
  .object({
    id: Id,
    title: z.string(),
    uploadKeptFor: z
      .array(Id)
      .describe('Other runs that began from its upload, which goes with the last of them'),
  })
  .meta({ id: 'DeletedRun' });
export type DeletedRun = z.infer<typeof DeletedRun>;

export const Signal = z
  .object({ id: Id, runId: Id, name: z.string(), createdAt: Timestamp })
  .meta({ id: 'Signal' });
export type Signal = z.infer<typeof Signal>;
