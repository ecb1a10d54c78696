import { jsonBytes } from '../../domain/common/json';
import { KB } from '../../domain/common/text';
import type { Feedback, NodeReport } from '../../domain/run/feedback';
import { RunInput } from '../../domain/run/run';
import { SandboxSpec } from '../../domain/run/spec';
import {
  asNode,
  commitLeftBy,
  trailLeftBy,
  type GroupRun,
  type NodeRun,
  type StoredRun,
} from '../../domain/run/stored';
import { hasBranches, PICK } from '../../domain/workflow/definition';
import type { NodeContext } from '../../domain/workflow/node-settings';
import { isSuccess, outcomeOf, type Entry } from '../../domain/workflow/routing';
import type { Trail } from '../../domain/workflow/trail';
import { loadNodes, selectSteps } from '../../store/children';
import type { Db } from '../../store/database';
import { selectLastTexts } from '../../store/events';
import { loadFirstAttempt, loadRun, loadRuns } from '../../store/runs';
import { inherit } from '../runs/successor';

const TAIL_LINES = 60;
const TAIL_LENGTH = 8 * KB;
const MAX_FAILED_REPORTS = 10;
const MAX_FAILED_OUTPUT_BYTES = 64 * KB;

/** The branches merged so far, and the one that clashes with them. */
export interface Clash {
  commit: string;
  merge: NonNullable<SandboxSpec['merge']>;
}

/** What a node is handed as it is entered. */
export interface NodeStart extends Pick<NodeContext, 'merge' | 'candidates'> {
  baseCommit: string;
  trail: Trail;
  input: RunInput;
  followUpOfRunId?: string | null;
  /** The failed try whose settings this one takes over. */
  repeats?: StoredRun;
}

export async function startOf(
  db: Db,
  group: GroupRun,
  { node, retry, after }: Entry,
  clash?: Clash,
): Promise<NodeStart> {
  const followed = await loadNodes(db, after);
  const [previous] = followed;
  if (previous && retry > 0) return startOfRetry(asNode(await loadFirstAttempt(db, previous)));
  if (previous && !hasBranches(group.spec.node)) {
    const feedback = isPassedRecheck(previous) ? previous.input.feedback : await feedbackFrom(db, previous);
    return { baseCommit: commitLeftBy(previous), trail: trailLeftBy(previous), input: { feedback } };
  }

  const { items, workflow } = group.spec;
  const start = {
    baseCommit: group.baseCommit,
    // The names of a used workflow's nodes are its own.
    trail: workflow ? { ...group.trail, verdicts: [] } : group.trail,
    input: { feedback: group.input.feedback },
  };
  if (clash) return { ...start, baseCommit: clash.commit, input: {}, merge: clash.merge };
  if (previous && node.name === PICK) {
    const candidates = followed.map((run) => ({ key: run.nodeId, runId: run.id, commit: commitLeftBy(run) }));
    return { ...start, input: {}, candidates };
  }
  return items ? { ...start, input: { ...start.input, item: items[Number(node.name)] } } : start;
}

/** Such a gate was only put between two nodes, so the second node is told of the first. */
function isPassedRecheck({ kind, status, input }: StoredRun): boolean {
  return kind === 'gate' && status === 'succeeded' && input.recheck !== undefined;
}

/** A retry runs what the failed try ran. After a reused try it is worked out anew, with the replay's inputs. */
function startOfRetry(failed: NodeRun): NodeStart {
  const { spec, reusedFromRunId } = failed;
  if (!reusedFromRunId) return { ...inherit.retry(failed), repeats: failed };
  return {
    ...inherit.retry(failed),
    candidates: 'candidates' in spec ? spec.candidates : undefined,
    merge: 'merge' in spec ? spec.merge : undefined,
  };
}

/** What the next node is told of how this run ended. */
async function feedbackFrom(db: Db, run: StoredRun): Promise<Feedback> {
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
      const output = jsonBytes(child.output) > MAX_FAILED_OUTPUT_BYTES ? null : child.output;
      if (child.kind === 'workflow') groups.push({ run: child, prefix: `${node}/` });
      else failed.push({ ...(await reportOf(db, child)), node, output });
    }
  }
  return { ...(await reportOf(db, run)), failed };
}

async function reportOf(db: Db, run: StoredRun): Promise<NodeReport> {
  const tail = run.type === 'sandbox' ? await tailOf(db, run) : [];
  return {
    node: run.nodeId ?? run.title,
    outcome: outcomeOf(run),
    message: run.message ?? run.failure?.message ?? null,
    comment: run.comment,
    output: run.output,
    logTail: tail.join('\n').slice(-TAIL_LENGTH).toWellFormed(),
  };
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
