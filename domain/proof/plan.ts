// What a proof runs. It is worked out once, from git, and kept in the gate's `input`.
import { z } from 'zod';
import { CommitId } from '../common/shapes';
import { Hunk, TestFacts } from './output';

/** The command of a project's `verify` that a proof is made with. */
export const TEST = 'test';

export const ProofPlan = TestFacts.omit({ ranNoTest: true }).extend({
  commands: z.record(z.string(), z.string()).describe('By name. The proof is made with `test`'),
  testPatterns: z.array(z.string()).describe("The repository's `tests` setting"),
  trees: z
    .object({ new: CommitId, oldCode: CommitId, oldTests: CommitId, old: CommitId })
    .describe('What each row checks out. All have the new dependencies'),
  dependenciesChanged: z.boolean(),
  onlyAddsTests: z.boolean().describe('Whether every changed test file is new, and the harness is as it was'),
  mixed: z
    .array(z.string())
    .describe('Changed files whose tests or harness cannot be told from the rest of them'),
  mayHideOldTests: z.boolean().describe('Whether the old tests cannot be run as they were, because of those'),
  hunks: z.array(Hunk).describe('Those that may be tried'),
  hunksTotal: z.int(),
});
export type ProofPlan = z.infer<typeof ProofPlan>;

/** Marks a run as one row of a proof. */
export const ProofRow = z.object({
  tree: CommitId.describe('The git tree that it checks out'),
  of: CommitId.describe('The commit that is being proven'),
});
