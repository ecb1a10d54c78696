// A follow-up of a workflow is a new run of it, from the agent on. So the gates and approvals after that agent run again.
import { conflict, type Refusal } from '../../domain/common/refusal';
import { isReview } from '../../domain/policy/review';
import { presentSetup } from '../../domain/run/derive-spec';
import type { FollowUpInput } from '../../domain/run/requests';
import { isModelWork, type WorkflowSpec } from '../../domain/run/spec';
import { asGroup, commitLeftBy, isStarted, ofType, started, type StoredRun } from '../../domain/run/stored';
import { type Budget, changedBudget } from '../../domain/usage/budget';
import { hasBranches } from '../../domain/workflow/definition';
import { loadGroupsAbove, loadUnfinishedBelow } from '../../store/children';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { loadRun, loadRuns, lockRun, type PlannedRun } from '../../store/runs';
import { refuseIfPruned } from '../runs/retention';
import { inherit } from '../runs/successor';
import { feedbackFrom } from '../workflows/feedback';
import { findAgentToFollowUp, firstVisitOf } from './authors';
import { planWorkflowFrom } from './replay-workflow';

/** `addressed` is a workflow run, or a group or an agent in one. The caller holds its tree's lock. */
export async function planWorkflowFollowUp(
  tx: Db,
  addressed: StoredRun,
  { prompt, budget }: FollowUpInput,
): Promise<{ planned: PlannedRun; agent: StoredRun }> {
  const previous = await runToGoOnFrom(tx, ofType(await loadRun(tx, addressed.rootRunId), 'workflow'));
  refuseIfPruned(previous);
  const agent = isStarted(previous) && (await findAgentToFollowUp(tx, previous, addressed));
  if (!agent) {
    throw conflict(
      'No agent of the workflow has worked, so there is nothing to continue. Restart or replay it.',
    );
  }

  // A run that Runtree itself had to end has no commit.
  const left = previous.commit ?? commitLeftBy(started(agent));
  const branchCommit = await workOfOpenBranch(tx, agent, left);
  const original = asGroup(await loadRun(tx, agent.rootRunId));
  const planned = await planWorkflowFrom(tx, original, await firstVisitOf(tx, agent));
  const project = await readProject(tx, previous, previous.projectId);
  const spec = { ...withBudget(planned.spec, budget), ...presentSetup(planned.spec, project) };

  const inherited = inherit.workflowFollowUp(previous, branchCommit ? original.baseCommit : left);
  const followUp = { prompt, agentRunId: agent.id, resumes: true, branchCommit };
  // An error is nothing that the agent could mend.
  const isToldWhy = previous.status !== 'succeeded' && previous.outcome !== 'error';
  const feedback = isToldWhy ? await feedbackFrom(tx, previous) : undefined;
  const input = { ...planned.input, followUp, feedback };
  return { planned: { ...planned, ...inherited, spec, input }, agent };
}

/** The run itself, unless a later one has pushed to its branch: work that lacks that could not be published. */
async function runToGoOnFrom(tx: Db, root: StoredRun<'workflow'>): Promise<StoredRun<'workflow'>> {
  if (!root.finishedAt) throw await stillAtWork(tx, root);
  const later = await successorsOf(tx, root);
  const active = later.find(
    (run) => !run.finishedAt && !isReview(run) && (run.input.followUp ?? run.input.revision),
  );
  if (active) {
    throw conflict(`A follow-up of this run is already under way as run ${active.id}.`).withSteps({
      action: 'message',
      runId: active.id,
    });
  }
  const pushed = later.findLast(
    ({ finishedAt, branch, input }) =>
      finishedAt && branch && (root.branch ? branch === root.branch : input.followUp),
  );
  return pushed ? ofType(await lockRun(tx, pushed.id), 'workflow') : root;
}

/** Its replays, follow-ups and revisions, and theirs, in order of creation. */
async function successorsOf(db: Db, { id, projectId, position }: StoredRun): Promise<StoredRun[]> {
  const later = { projectId, parentRunId: null, deletedAt: null, position: { gt: position } };
  for (let ids = [id]; ;) {
    const found = await loadRuns(db, {
      ...later,
      OR: [{ replayOfRunId: { in: ids } }, { followUpOfRunId: { in: ids } }],
    });
    if (found.length < ids.length) return found;
    ids = [id, ...found.map((run) => run.id)];
  }
}

/** A second run beside it would publish work that lacks the first one's, so the words belong inside this one. */
async function stillAtWork(db: Db, root: StoredRun): Promise<Refusal> {
  const open = await loadUnfinishedBelow(db, root);
  const cancel = { action: 'cancel', runId: root.id } as const;
  const agent = open.find(({ kind, spec }) => kind === 'agent' && isModelWork(spec));
  if (agent) {
    return conflict(
      `The workflow has not ended, and ${agent.title} is at work in it. Send that agent a message.`,
    ).withSteps({ action: 'message', runId: agent.id });
  }
  const human = open.find(({ kind }) => kind === 'human');
  if (human) {
    return conflict(
      `The workflow waits for a decision at ${human.title}. If it can send the work back, choose that, with your words as the comment. Or cancel the workflow, which keeps its work, and follow it up.`,
    ).withSteps({ action: 'decide', runId: human.id }, cancel);
  }
  const step = open.findLast(({ kind }) => kind !== 'workflow');
  return conflict(
    `The workflow is still ${root.status}${step ? ` at ${step.title}` : ''}. Wait for it. Or cancel it, which keeps its work, and follow it up.`,
  ).withSteps(cancel);
}

/** Where a workflow stopped before it had merged or picked its branches, their work is not in the commit that it left. */
async function workOfOpenBranch(db: Db, agent: StoredRun, left: string): Promise<string | undefined> {
  const groups = await loadGroupsAbove(db, agent);
  const depth = groups.findLastIndex(
    (group) => hasBranches(group.spec.node) && group.status !== 'succeeded' && commitLeftBy(group) === left,
  );
  return depth < 0 ? undefined : commitLeftBy(groups[depth + 1] ?? started(agent));
}

/** It holds for each agent, and its dollars for all of them together. */
function withBudget(spec: WorkflowSpec, change: Budget | undefined): WorkflowSpec {
  if (!change) return spec;
  const { overrides, node } = spec;
  const { usd } = changedBudget(node.used?.budget ?? {}, change);
  const used = node.used && { ...node.used, budget: usd ? { usd } : undefined };
  return {
    ...spec,
    node: { ...node, used },
    overrides: { ...overrides, budget: changedBudget(overrides?.budget ?? {}, change) },
  };
}
