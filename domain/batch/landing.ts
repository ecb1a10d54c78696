import { z } from 'zod';
import { CommitId, Id } from '../common/shapes';
import { ItemKey, Land } from './batch';

/** The run takes its verified `commit` to the base branch, which was at its `originCommit`. */
export const LandingSpec = z.object({
  type: z.literal('landing'),
  title: z.string(),
  land: Land,
  round: z.int(),
  items: z
    .array(z.object({ key: ItemKey, runId: Id, commit: CommitId }))
    .describe('In the order of their commits'),
  verificationId: Id.describe('The run that verified the commit'),
  approvalIds: z.array(Id).describe('The human runs that approved the items'),
  waived: z.array(z.string()).describe('The commands that are unverified'),
});
export type LandingSpec = z.infer<typeof LandingSpec>;

/** How a landing succeeds. After `moved` nothing has landed, since the base is no longer the verified one. */
export type LandingOutcome = 'published' | 'landed' | 'moved';
