// Branches that are put on top of each other, one commit each.
import { z } from 'zod';
import { CommitId, Id } from '../common/shapes';
import { counted, someOf } from '../common/text';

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

/** What a finished branch has changed since it began. */
export function patchOf(
  branch: { id: string; originCommit: string; baseCommit: string; commit: string | null },
  names: Pick<Patch, 'key' | 'title' | 'needs'>,
): Patch {
  const { id, originCommit, baseCommit, commit } = branch;
  const { key, title, needs } = names;
  return { key, title, needs, runId: id, origin: originCommit, from: baseCommit, to: commit ?? baseCommit };
}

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
      files: z.array(z.string()).describe('Up to 100'),
    }),
  ),
  empty: z.array(z.string()).describe('What came before them had their changes already'),
  skipped: z.array(z.string()).describe('They need one that clashes'),
});
export type Combination = z.infer<typeof Combination>;

/** Undefined for a run of another type, and for one that has not succeeded. */
export function combinationOf(run: { spec: { type: string }; output?: unknown }): Combination | undefined {
  return run.spec.type === 'combine' ? Combination.safeParse(run.output).data : undefined;
}

const MAX_NAMED = 5;

export function describeCombination({ commits, clashes, empty, skipped }: Combination): string {
  const named = (label: string, keys: string[]): string[] =>
    keys.length > 0 ? [`${label}: ${someOf(keys.slice(0, MAX_NAMED), keys.length)}`] : [];
  return [
    `Put ${counted(commits.length, 'change')} together`,
    ...named(
      'Clashing',
      clashes.map(({ key }) => key),
    ),
    ...named('In need of one that clashes', skipped),
    ...named('With nothing to add', empty),
  ].join('. ');
}

/** Marks the visit of a branch whose agent goes on in its conversation. The run's `feedback` says why. */
export const SentBack = z.object({
  cause: z.enum(['clash', 'together', 'message', 'review', 'checks']),
  agentRunId: Id,
  commit: CommitId.describe("Where the agent begins: its earlier work, on top of the visit's `baseCommit`"),
  conflicts: z.array(z.string()).describe('The files that have conflict markers there'),
});
export type SentBack = z.infer<typeof SentBack>;
