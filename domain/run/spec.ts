// What a run executes, frozen when it is created. Secrets are named, never copied.
import { z } from 'zod';
import { AgentSettings } from '../agent/agent';
import { FrozenProfile } from '../agent/profile';
import { BatchSettings, Item } from '../batch/batch';
import { Offer } from '../batch/offer';
import { LandingSpec } from '../batch/landing';
import { CommitId, Id } from '../common/shapes';
import { IssueLink } from '../forge/issue';
import { ProjectSettings } from '../project/project';
import { Requirement } from '../proof/output';
import { GitWorkflow } from '../publishing/publication';
import { BaseCheckSettings } from '../pull-request/base-check';
import { Variables, Verify } from '../sandbox/environment';
import { Limits } from '../sandbox/limits';
import { TaskDefinition } from '../task/task';
import { CombineSpec } from '../workflow/combination';
import type { GroupNode } from '../workflow/definition';

const title = TaskDefinition.shape.title;
const JsonObject = z.record(z.string(), z.unknown());

/** Where the code comes from, and what works on it. What a project allows is not frozen, and is read as it stands. */
export const SourceSpec = z.object({
  ...ProjectSettings.pick({
    repoUrl: true,
    baseBranch: true,
    credential: true,
    image: true,
    setup: true,
    services: true,
  }).shape,
  ...AgentSettings.pick({ ref: true, snapshotId: true }).shape,
  issue: IssueLink.nullable(),
});
export type SourceSpec = z.infer<typeof SourceSpec>;

const Candidate = z.object({
  key: z.string(),
  name: z.string().optional().describe("For a branch of `each`: its item, if the candidates' items differ"),
  runId: Id,
  commit: CommitId,
});
export type Candidate = z.infer<typeof Candidate>;

/** An agent, or a gate's command. */
export const SandboxSpec = z
  .object({
    type: z.literal('sandbox'),
    title,
    ...AgentSettings.shape,
    ...SourceSpec.shape,
    gitWorkflow: GitWorkflow,
    draft: z.boolean().optional(),
    limits: Limits,
    profile: FrozenProfile.nullable(),
    env: Variables.optional(),
    readOnly: z.boolean().optional(),
    outputSchema: JsonObject.optional(),
    protect: z.object({ paths: z.array(z.string()), since: CommitId }).optional(),
    merge: z
      .object({ key: z.string(), commit: CommitId, files: z.array(z.string()) })
      .optional()
      .describe('A conflict to resolve'),
    candidates: z.array(Candidate).optional().describe('Branches to judge'),
  })
  .meta({ id: 'SandboxSpec' });
export type SandboxSpec = z.infer<typeof SandboxSpec>;

export const ProofSpec = z.object({
  type: z.literal('proof'),
  title,
  command: z.string().nullable().describe("Null for the project's `verify`"),
  verify: Verify.optional().describe("In place of the project's"),
  mayFail: z
    .array(z.string())
    .optional()
    .describe(
      'The commands that are red on the base. One that is still red is unverified, and fails nothing',
    ),
  require: z.array(Requirement),
  hunksSeconds: z.number().nullable(),
  since: CommitId.describe('The commit that the change was made on'),
  onlyVerifies: z.literal(true).optional().describe('It runs the commands, and has no change to compare'),
  afresh: z.literal(true).optional().describe('It takes over no earlier result'),
  sandbox: SandboxSpec.omit({ prompt: true }).describe('The settings of its rows'),
});
export type ProofSpec = z.infer<typeof ProofSpec>;

export const Overrides = AgentSettings.partial().extend({
  title: title.optional(),
  profileId: Id.optional().describe("Replaces the agent's settings, before the other overrides apply"),
});
export type Overrides = z.infer<typeof Overrides>;

export const ItemVisit = z.object({
  standsOn: z.array(Item.pick({ key: true, title: true })).describe('The items that it needs'),
  ...ProofSpec.pick({ verify: true, mayFail: true, since: true }).required().shape,
});
export type ItemVisit = z.infer<typeof ItemVisit>;

export const WorkflowSpec = z
  .object({
    type: z.literal('workflow'),
    title,
    ...SourceSpec.shape,
    workflow: z
      .union([
        z.object({ id: Id, name: z.string(), version: z.int() }),
        z
          .object({ name: z.string(), path: z.string(), commit: CommitId })
          .describe('A file of the repository'),
        z.object({ name: z.string(), builtIn: z.literal(true) }),
      ])
      .optional()
      .describe('For the root, and for `uses`'),
    node: JsonObject.describe("The body, in Runtree's internal form") as unknown as z.ZodType<GroupNode>,
    items: z.array(z.unknown()).optional(),
    concurrency: z.int().optional(),
    attachmentIds: AgentSettings.shape.attachmentIds.optional().describe('For every agent'),
    overrides: Overrides.optional(),
    batchItem: ItemVisit.optional().describe("For a visit of a batch's item"),
  })
  .meta({ id: 'WorkflowSpec' });
export type WorkflowSpec = z.infer<typeof WorkflowSpec>;

export const BatchSpec = z
  .object({ type: z.literal('batch'), title, ...SourceSpec.shape, ...BatchSettings.shape })
  .meta({ id: 'BatchSpec' });
export type BatchSpec = z.infer<typeof BatchSpec>;

const BaseCheckSpec = z
  .object({ type: z.literal('base_check'), title, ...SourceSpec.shape, ...BaseCheckSettings.shape })
  .meta({ id: 'BaseCheckSpec' });

const message = z.string().nullable();
const timeoutSeconds = z.number().nullable();

const HumanSpec = z.object({
  type: z.literal('human'),
  title,
  message,
  choices: z.array(z.string()),
  withheld: z
    .array(z.object({ choice: z.string(), reason: z.string() }))
    .optional()
    .describe('Choices that are not offered, since they could only fail the run'),
  approvers: z.array(z.string()).nullable(),
  timeoutSeconds,
  candidates: z.array(Candidate).optional(),
  offer: Offer.optional().describe("For a batch's approval"),
});

/** Each has a file in operations/runs/types. */
export const RunSpec = z.discriminatedUnion('type', [
  SandboxSpec,
  WorkflowSpec,
  BatchSpec,
  BaseCheckSpec,
  LandingSpec,
  ProofSpec,
  CombineSpec,
  HumanSpec,
  z.object({ type: z.literal('if'), title, expression: z.string(), holds: z.boolean(), message }),
  z.object({ type: z.literal('wait'), title, seconds: z.number() }),
  z.object({ type: z.literal('signal'), title, signal: z.string(), timeoutSeconds }),
  z.object({ type: z.literal('checks'), title, timeoutSeconds: z.number() }),
  z.object({
    type: z.literal('end'),
    title,
    status: z.enum(['succeeded', 'failed', 'cancelled']),
    message,
    output: z.unknown(),
    requires: z.array(z.string()).optional(),
    gitWorkflow: GitWorkflow,
    branch: z.string().optional(),
    pullRequestTitle: z.string().optional(),
    draft: z.boolean().optional(),
  }),
  /** A node whose settings could not be worked out. Its run fails at once. */
  z.object({ type: z.literal('unresolved'), title }),
]);
export type RunSpec = z.infer<typeof RunSpec>;

/** An agent that does work of its own with a model: no script, and none that only resolves a conflict. */
export function isModelWork(spec: RunSpec): boolean {
  return spec.type === 'sandbox' && spec.agent !== 'command' && !spec.merge;
}

/** An agent whose changes are its own work: none that only reads, or only resolves a conflict. */
export function writes(spec: RunSpec): boolean {
  return spec.type === 'sandbox' && !spec.readOnly && !spec.merge;
}
