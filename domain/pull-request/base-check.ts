import { z } from 'zod';
import { CommitId, Id } from '../common/shapes';

/** The run merges a pull request's `head` with the base, at which it begins, and runs the work's gates on the result. */
export const BaseCheckSettings = z.object({
  ofRunId: Id.describe('The root run that published the work'),
  pullRequestNumber: z.int(),
  published: CommitId.describe('The last commit that Runtree pushed to it'),
  base: z.string().describe("The pull request's base branch"),
  head: CommitId,
  earlierBase: CommitId.describe('The commit of the base that the work was made on'),
  gateRunIds: z.array(Id).describe('The runs of the gates that bound it'),
});

/** The `output` of a check that has given a result. Its `message` says that result in words. */
export const BaseCheckOutput = z.object({
  standing: z.enum(['verified', 'conflict', 'failed', 'base_failed']),
  gateRunId: Id.optional().describe('The gate that failed'),
});
export type BaseCheckOutput = z.infer<typeof BaseCheckOutput>;
