import { type Grounds, whyNotToLand } from '../../../domain/batch/landing-check';
import { decidedIn } from '../../../domain/batch/offer';
import { failure } from '../../../domain/run/failure';
import { failedWith, SUCCEEDED } from '../../../domain/run/status';
import { ofType, type StoredRun } from '../../../domain/run/stored';
import type { Db } from '../../../store/database';
import { findTree } from '../../../store/receipts';
import { loadRun, loadRuns } from '../../../store/runs';
import type { RunType } from './type';

/** Takes a round of a batch to its base branch: see operations/landing/advance.ts. */
export const landing: RunType<'landing'> = {
  enter: () => undefined,

  async settle(run, tx) {
    const objection = whyNotToLand(run, await groundsOf(tx, run));
    if (!objection) return { ...SUCCEEDED, publish: true };
    const cause = `The round ${run.commit.slice(0, 8)} was not pushed, since ${objection}`;
    return failedWith(failure('unchecked_commit', cause, 'Approve its items again.'));
  },

  // A push or a merge may be under way.
  cancel: ({ status }) => (status === 'queued' ? 'at once' : 'once stopped'),
  holdsSlot: false,
  status: 'running',
};

async function groundsOf(db: Db, { spec, projectId, commit }: StoredRun<'landing'>): Promise<Grounds> {
  const combination = ofType(await loadRun(db, spec.combinationId), 'combine');
  const verification = ofType(await loadRun(db, spec.verificationId), 'proof');
  const approvals = await loadRuns(db, { id: { in: spec.approvalIds } });
  const treeOf = async (id: string): Promise<string> => (await findTree(db, projectId, id)) ?? id;
  return {
    combination: { ...combination, patches: combination.spec.patches },
    verification,
    isSameTree: (await treeOf(verification.commit)) === (await treeOf(commit)),
    approvals: approvals.flatMap((approval) => decidedIn(approval) ?? []),
  };
}
