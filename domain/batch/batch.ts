// A batch as it is frozen in its run, and as people see it.
import { z } from 'zod';
import { AgentSettings } from '../agent/agent';
import { CommitId, Id, Timestamp } from '../common/shapes';
import { Handover, IssueLink } from '../forge/issue';
import { Finding, Requirement } from '../proof/output';
import { PullRequestLink } from '../publishing/publication';
import { Verify } from '../sandbox/environment';
import { Budget, Usd } from '../usage/budget';

export const MAX_BATCH_ITEMS = 200;

export const ItemKey = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, 'must hold only letters, digits, ., _ and -, up to 64 of them');

export const Land = z.enum(['pull_request', 'merge']);
export type Land = z.infer<typeof Land>;

/** One piece of work, with what the batch says of all its items filled in. */
export const Item = z.object({
  key: ItemKey,
  title: z.string(),
  prompt: z.string().describe('Empty where the issue says what to do'),
  issue: IssueLink.nullable(),
  handover: Handover.optional().describe('What the issue said when the batch was asked for'),
  taskId: Id.optional().describe('The subtask that it was made from'),
  needs: z.array(ItemKey),
  overrides: AgentSettings.pick({
    agent: true,
    model: true,
    reasoning: true,
    limits: true,
    attachmentIds: true,
  })
    .extend({ profileId: Id, budget: Budget })
    .partial(),
});
export type Item = z.infer<typeof Item>;

/** What was handed over, and is no item. */
export const Skipped = Item.pick({ key: true, title: true, issue: true }).extend({ reason: z.string() });
export type Skipped = z.infer<typeof Skipped>;

export const BatchSettings = z.object({
  skipped: z.array(Skipped).optional(),
  items: z.array(Item).describe("In the list's order, but each after those that it needs"),
  verify: Verify,
  require: z.array(Requirement),
  approvers: z.array(z.string()).nullable(),
  concurrency: z.int().nullable(),
  budgetUsd: Usd.nullable().describe('For all runs of the tree together'),
  readyBy: Timestamp.nullable(),
  land: Land,
});
export type BatchSettings = z.infer<typeof BatchSettings>;

export const ItemState = z.enum([
  'waiting',
  'working',
  'asking',
  'ready',
  'unchanged',
  'failed',
  'blocked',
  'left_out',
  'published',
  'landed',
]);
export type ItemState = z.infer<typeof ItemState>;

export const BatchItem = z.object({
  key: ItemKey,
  title: z.string(),
  state: ItemState,
  reason: z.string().nullable().describe('Why it is in that state, and what to do next'),
  runId: Id.nullable().describe('Its latest run. Null until it has begun'),
  commit: CommitId.nullable(),
  costUsd: z.number().describe('Of all its runs'),
  needs: z.array(ItemKey),
  issue: IssueLink.nullable(),
  changes: z.object({ files: z.int(), additions: z.int(), deletions: z.int() }).nullable(),
  findings: z
    .array(Finding.partial({ key: true }))
    .describe('Of the proof of its latest work. One without a key is about what its agent did'),
  landingId: Id.nullable().describe('The run that published or landed it'),
  pullRequest: PullRequestLink.nullable(),
  leftOutBy: z.string().nullable().describe('Who rejected or cancelled it'),
  isOffered: z.boolean().describe('Whether the approval that waits can land it'),
});
export type BatchItem = z.infer<typeof BatchItem>;

export const Batch = z
  .object({
    base: CommitId.nullable().describe('The commit of the base branch that the items are put together on'),
    commit: CommitId.nullable().describe('The latest candidate: those items together, verified'),
    approvalId: Id.nullable().describe('The human run that waits for a decision'),
    unverified: z
      .array(z.string())
      .describe('The commands that are red on the base, and still on the candidate'),
    items: z.array(BatchItem),
  })
  .meta({ id: 'Batch' });
export type Batch = z.infer<typeof Batch>;
