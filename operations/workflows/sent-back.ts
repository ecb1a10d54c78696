// What a follow-up, a revision, or a branch that is sent back asks of the agent that goes back to work.
import { type Feedback, feedbackOf } from '../../domain/run/feedback';
import type { RunInput } from '../../domain/run/run';
import { isModelWork, type RunSpec, writes } from '../../domain/run/spec';
import type { GroupRun, StoredRun } from '../../domain/run/stored';
import type { SentBack } from '../../domain/workflow/combination';
import { hasBranches } from '../../domain/workflow/definition';
import { loadGroupsAbove } from '../../store/children';
import type { Db } from '../../store/database';
import { loadRun, loadRuns, type NewRun } from '../../store/runs';
import { firstVisitOf } from '../successors/authors';

export interface Request {
  agentRunId: string;
  feedback?: Feedback;
  prompt?: string;
  branchCommit?: string;
  sentBack?: SentBack;
}

/** The innermost group that was sent back, or else the root. */
export function requestingGroup(lineage: GroupRun[]): GroupRun | undefined {
  return lineage.findLast(({ input }) => input.sentBack) ?? lineage[0];
}

export function requestIn({ followUp, revision, sentBack, feedback }: RunInput): Request | undefined {
  if (sentBack) return { agentRunId: sentBack.agentRunId, feedback, sentBack };
  if (followUp?.resumes) return { ...followUp, feedback };
  return revision?.resumes ? { agentRunId: revision.agentRunId, feedback: feedbackOf(revision) } : undefined;
}

export function holdsEarlierWork({ input, baseCommit, originCommit }: GroupRun): boolean {
  const { followUp, sentBack } = input;
  if (sentBack) return sentBack.commit !== baseCommit;
  return followUp !== undefined && (followUp.branchCommit ?? baseCommit) !== originCommit;
}

/** The latest run of the first agent that wrote in a branch, so that no gate after it is left out. A model comes before a script. */
export async function agentToSendBack(db: Db, branch: StoredRun): Promise<StoredRun | undefined> {
  const original = branch.reusedFromRunId ? await loadRun(db, branch.reusedFromRunId) : branch;
  const { id, kind, rootRunId, spec, input } = original;
  if (kind === 'agent') return writes(spec) ? original : undefined;

  const agents = await loadRuns(db, { rootRunId, ancestorIds: { has: id }, kind: 'agent' });
  const writers = agents.filter((run) => writes(run.spec));
  const first = writers.find((run) => isModelWork(run.spec)) ?? writers[0];
  if (first) return writers.findLast(({ taskId }) => taskId === first.taskId);
  // It ended before its agent began.
  return input.sentBack && loadRun(db, input.sentBack.agentRunId);
}

/**
 * How a child of `parent` goes back to work. A group replays its earlier visit from the agent on. An agent has its
 * earlier work until it has its own. A script cannot mend anything, and would do its work twice, so it starts over.
 */
export async function resumptionOf(
  db: Db,
  parent: StoredRun,
  spec: RunSpec,
  { sentBack, ...input }: RunInput,
): Promise<Partial<NewRun>> {
  if (!sentBack) return {};
  if (isModelWork(spec)) return { commit: sentBack.commit };
  if (spec.type !== 'workflow') return { input, followUpOfRunId: null };
  const first = await firstVisitOf(db, await loadRun(db, sentBack.agentRunId));
  const within = first.ancestorIds.slice(parent.ancestorIds.length + 1);
  // The earlier work is not handed to a script, so the branches beside it must do theirs again too.
  const fans = (await loadGroupsAbove(db, first)).filter((group) => hasBranches(group.spec.node));
  if (!isModelWork(first.spec) && fans.some(({ id }) => within.includes(id))) {
    return { replayOfRunId: null, replayPath: [] };
  }
  const [replayOfRunId, ...groups] = within;
  return { replayOfRunId, replayPath: [...groups, first.id] };
}
