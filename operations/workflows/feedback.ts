import { jsonBytes } from '../../domain/common/json';
import { KB } from '../../domain/common/text';
import { proofOf } from '../../domain/proof/findings';
import { tellingRunId } from '../../domain/proof/output';
import { commentsOf } from '../../domain/review/comment';
import type { Feedback, NodeReport } from '../../domain/run/feedback';
import type { StoredRun } from '../../domain/run/stored';
import { isSuccess, outcomeOf } from '../../domain/workflow/routing';
import { loadNodes, selectSteps } from '../../store/children';
import type { Db } from '../../store/database';
import { selectLastTexts } from '../../store/events';
import { loadRun, loadRuns } from '../../store/runs';
import { failedTestsOf } from '../artifacts/read';

const TAIL_LINES = 60;
const TAIL_LENGTH = 8 * KB;
const MAX_FAILED_REPORTS = 10;
const MAX_FAILED_OUTPUT_BYTES = 64 * KB;

/** What the next node is told of how this run ended. */
export async function feedbackFrom(db: Db, run: StoredRun): Promise<Feedback> {
  const original = run.reusedFromRunId ? await loadRun(db, run.reusedFromRunId) : undefined;
  const kept = original?.logPrunedAt ? await feedbackGivenOf(db, original) : undefined;
  return kept ?? gatherFeedback(db, run);
}

/** For a run whose log is pruned. The run after it has stored its feedback, which holds the end of that log. */
async function feedbackGivenOf(
  db: Db,
  { id, parentRunId, nodeId }: StoredRun,
): Promise<Feedback | undefined> {
  const followers = await loadRuns(db, { parentRunId, follows: { has: id }, retry: 0 });
  return followers.map(({ input }) => input.feedback).find((feedback) => feedback?.node === nodeId);
}

async function gatherFeedback(db: Db, run: StoredRun): Promise<Feedback> {
  const failed: NodeReport[] = [];
  const groups = [{ run, prefix: '' }];

  for (const { run: group, prefix } of groups) {
    if (group.kind !== 'workflow' || failed.length >= MAX_FAILED_REPORTS) continue;
    const steps = (await selectSteps(db, logOf(group))).filter(
      (step) => !isSuccess(step) && step.status !== 'cancelled',
    );
    for (const child of await loadNodes(db, steps.slice(0, MAX_FAILED_REPORTS - failed.length))) {
      const node = prefix + child.nodeId;
      const isTooLarge = jsonBytes(child.output) > MAX_FAILED_OUTPUT_BYTES;
      if (child.kind === 'workflow') groups.push({ run: child, prefix: `${node}/` });
      else failed.push({ ...(await reportOf(db, child)), node, ...(isTooLarge && { output: null }) });
    }
  }
  return { ...(await reportOf(db, run)), failed };
}

async function reportOf(db: Db, run: StoredRun): Promise<NodeReport> {
  const telling = await tellingRun(db, run);
  const tail = telling.type === 'sandbox' ? await tailOf(db, telling) : [];
  const comments = commentsOf(run);
  const hasTests = run.kind === 'gate' && (run.type === 'sandbox' || run.type === 'proof');
  return {
    node: run.nodeId ?? run.title,
    outcome: outcomeOf(run),
    message: run.message ?? run.failure?.message ?? null,
    comment: run.comment,
    ...(comments.length > 0 ? { comments, output: null } : { output: run.output }),
    logTail: tail.join('\n').slice(-TAIL_LENGTH).toWellFormed(),
    ...(hasTests && (await failedTestsOf(db, run))),
  };
}

/** A proof has no log of its own: one of its rows says what went wrong. */
async function tellingRun(db: Db, run: StoredRun): Promise<StoredRun> {
  const proof = proofOf(run);
  const rowId = proof && tellingRunId(proof);
  return rowId ? loadRun(db, rowId) : run;
}

/** All that a pruned log holds is the notice that says so. */
async function tailOf(db: Db, run: StoredRun): Promise<string[]> {
  const { id, logPrunedAt } = run.reusedFromRunId ? await loadRun(db, run.reusedFromRunId) : run;
  return selectLastTexts(db, id, logPrunedAt ? ['notice'] : ['output', 'message', 'error'], TAIL_LINES);
}

/** A reused run has neither log nor children of its own. */
function logOf({ id, reusedFromRunId }: StoredRun): string {
  return reusedFromRunId ?? id;
}
