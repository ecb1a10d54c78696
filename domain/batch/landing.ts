import { z } from 'zod';
import { CommitId, Id } from '../common/shapes';
import { PullRequestLink } from '../publishing/publication';
import { ItemKey, Land } from './batch';

/** The run takes its verified `commit` to the base branch, which was at its `originCommit`. */
export const LandingSpec = z.object({
  type: z.literal('landing'),
  title: z.string(),
  land: Land,
  round: z.int().describe('Landings of one round share a pull request, also across batches'),
  items: z
    .array(z.object({ key: ItemKey, runId: Id, commit: CommitId }))
    .describe('In the order of their commits. One whose change was there already has the commit before it'),
  combinationId: Id.describe('The run that made those commits'),
  verificationId: Id.describe('The run that verified the commit'),
  approvalIds: z.array(Id).describe('The human runs that approved the items'),
  waived: z.array(z.string()).describe('The commands that are unverified'),
});
export type LandingSpec = z.infer<typeof LandingSpec>;

/** How a landing succeeds. After `moved` nothing has landed, since the base is no longer the verified one. */
export type LandingOutcome = 'published' | 'landed' | 'moved';

/** The `output` of a landing that has one of those outcomes. */
export const LandingOutput = z.object({
  commit: CommitId.nullable().describe('With which the base branch took the work'),
  isVerifiedTree: z.boolean().describe('False if the forge merged other files than were verified'),
  pullRequest: PullRequestLink.nullable(),
});
export type LandingOutput = z.infer<typeof LandingOutput>;
