import { z } from 'zod';
import { CommitId, Id } from '../common/shapes';
import type { FailureCode } from '../run/failure';

export const GitWorkflow = z.enum(['none', 'branch', 'pull_request']);
export type GitWorkflow = z.infer<typeof GitWorkflow>;

export const PullRequestLink = z
  .object({
    number: z.int(),
    url: z.string(),
    state: z.enum(['open', 'merged', 'closed']).describe('Follows the forge, also after the run has ended'),
  })
  .meta({ id: 'PullRequestLink' });
export type PullRequestLink = z.infer<typeof PullRequestLink>;
export type PullRequestAddress = Omit<PullRequestLink, 'state'>;

/** How a task or an end node wants its work delivered. */
export interface PublishSettings {
  gitWorkflow: GitWorkflow;
  draft?: boolean;
  branch?: string;
  pullRequestTitle?: string;
}

/** Where a run's work goes. */
export interface PublishTarget {
  ownerId: string;
  branch: string;
  base: string;
}

export interface Publication extends PublishTarget {
  runId: string;
  rootRunId: string;
  projectId: string;
  origin: string;
  commit: string;
  pullRequestNumber: number | null;
}

/** A run that answers a review, a failed check or a moved base, on what Runtree has published. */
export const Revision = z.object({
  cause: z.enum(['review', 'checks', 'base']),
  text: z.string(),
  branch: z.string(),
  base: z.string().optional().describe("The pull request's base branch"),
  pullRequestNumber: z.int().nullable(),
  commentIds: z.array(z.number()).optional().describe("The forge's ids of the line comments that it answers"),
  resumes: z.boolean().describe('False for a replay that begins at another node than that agent'),
  agentRunId: Id.describe('The agent run whose conversation it continues'),
});
export type Revision = z.infer<typeof Revision>;

const UNPUBLISHED: FailureCode[] = ['publish_failed', 'ci_unapproved', 'token_in_work', 'policy_unmet'];

/** The work itself is finished, and a person may still publish it. */
export function isUnpublished(code: FailureCode | undefined): boolean {
  return UNPUBLISHED.some((each) => each === code);
}

/** A person's request to publish one commit. */
export const Consent = z.object({
  by: z.string(),
  commit: CommitId,
  passesFixtures: z.boolean().describe('The tokens and keys that were found in it are not real'),
});
export type Consent = z.infer<typeof Consent>;

export const PublishInput = z
  .strictObject({
    gitWorkflow: GitWorkflow.exclude(['none'])
      .optional()
      .describe("For a task's run. Default: the run's own, or pull_request"),
    draft: z.boolean().optional(),
    passFixtures: z
      .boolean()
      .optional()
      .describe('For a run that failed with token_in_work: none of what it lists is real, so push it'),
  })
  .meta({ id: 'PublishInput' });
export type PublishInput = z.infer<typeof PublishInput>;
