import type { Feedback, NodeReport } from '../../domain/feedback';
import { jsonBytes } from '../../domain/json';
import { KB } from '../../domain/text';
import { isSuccess, outcomeOf } from '../../domain/workflow/routing';
import { loadByIds, selectSteps } from '../../store/children';
import type { Db } from '../../store/database';
import { selectLastTexts } from '../../store/events';
import type { StoredRun } from '../../store/runs';

const TAIL_LINES = 60;
const TAIL_LENGTH = 8 * KB;
const MAX_FAILED_REPORTS = 10;
const MAX_FAILED_OUTPUT_BYTES = 64 * KB;

/** What the next node is told of how this run ended. */
export async function feedbackFrom(db: Db, run: StoredRun): Promise<Feedback> {
  const failed: NodeReport[] = [];
  const groups = [{ run, prefix: '' }];

  for (const { run: group, prefix } of groups) {
    if (group.kind !== 'workflow' || failed.length >= MAX_FAILED_REPORTS) continue;
    const steps = (await selectSteps(db, logOf(group))).filter(
      (step) => !isSuccess(step) && step.status !== 'cancelled',
    );
    for (const child of await loadByIds(
      db,
      steps.slice(0, MAX_FAILED_REPORTS - failed.length).map(({ id }) => id),
    )) {
      const node = prefix + (child.nodeId ?? '');
      const output = jsonBytes(child.output) > MAX_FAILED_OUTPUT_BYTES ? null : child.output;
      if (child.kind === 'workflow') groups.push({ run: child, prefix: `${node}/` });
      else failed.push({ ...(await reportOf(db, child)), node, output });
    }
  }
  return { ...(await reportOf(db, run)), failed };
}

async function reportOf(db: Db, run: StoredRun): Promise<NodeReport> {
  const tail =
    run.spec.type === 'sandbox'
      ? await selectLastTexts(db, logOf(run), ['output', 'message', 'error'], TAIL_LINES)
      : [];
  return {
    node: run.nodeId ?? run.title,
    outcome: outcomeOf(run),
    message: run.message ?? run.failure?.message ?? null,
    comment: run.comment,
    output: run.output,
    logTail: tail.join('\n').slice(-TAIL_LENGTH).toWellFormed(),
  };
}

/** A reused run has neither log nor children of its own. */
function logOf({ id, reusedFromRunId }: StoredRun): string {
  return reusedFromRunId ?? id;
}
