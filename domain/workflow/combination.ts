// Branches that are put on top of each other, one commit each.
import { z } from 'zod';
import { CommitId, Id } from '../common/shapes';

/** One branch's own work: what changed between two commits that are stored on `origin`. */
export const Patch = z.object({
  key: z.string(),
  title: z.string(),
  runId: Id,
  origin: CommitId,
  from: CommitId,
  to: CommitId,
  needs: z.array(z.string()),
});
export type Patch = z.infer<typeof Patch>;

/** The run applies its patches, in order, to the commit that it is given. */
export const CombineSpec = z.object({
  type: z.literal('combine'),
  title: z.string(),
  patches: z.array(Patch),
});

/** The `output` of such a run. Each of its patches is in one of the lists. */
export const Combination = z.object({
  commits: z.array(
    z.object({
      key: z.string(),
      commit: CommitId,
      fingerprint: z.string().describe('The same for the same changed lines, wherever they are applied'),
    }),
  ),
  clashes: z.array(
    z.object({
      key: z.string(),
      onto: CommitId,
      commit: CommitId.describe('The patch on `onto`, with conflict markers'),
      files: z.array(z.string()),
    }),
  ),
  empty: z.array(z.string()).describe('What came before them had their changes already'),
  skipped: z.array(z.string()).describe('They need one that clashes'),
});
export type Combination = z.infer<typeof Combination>;

/** Marks the visit of a branch whose agent goes on in its conversation. The run's `feedback` says why. */
export const SentBack = z.object({
  cause: z.enum(['clash', 'together', 'message', 'review', 'checks']),
  agentRunId: Id,
  commit: CommitId.describe("Where the agent begins: its earlier work, on top of the visit's `baseCommit`"),
  conflicts: z.array(z.string()).describe('The files that have conflict markers there'),
});
export type SentBack = z.infer<typeof SentBack>;
