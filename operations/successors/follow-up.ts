import { conflict } from '../../domain/common/refusal';
import { isReview, wentToReview } from '../../domain/policy/review';
import { followUpSpec } from '../../domain/run/derive-spec';
import { NO_AGENT_IN_CHECK } from '../../domain/run/listening';
import type { FollowUpInput } from '../../domain/run/requests';
import type { Run } from '../../domain/run/run';
import { isModelWork } from '../../domain/run/spec';
import { isStarted, type SandboxRun, type Started, type StoredRun, taskIdOf } from '../../domain/run/stored';
import type { Budget } from '../../domain/usage/budget';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { loadFirstAttempt, loadRun, loadRuns, lockRun, type PlannedRun, readRun } from '../../store/runs';
import { lockTask } from '../../store/tasks';
import { addressOneItem, findItemOf, sendItemBack } from '../batches/item-actions';
import { withdrawReview } from '../policy/review';
import { workBehind } from '../policy/reviewed';
import { acceptRun, nextAttempt, type Requester } from '../runs/accept';
import { refuseIfPruned } from '../runs/retention';
import { inherit } from '../runs/successor';
import type { Services } from '../services';
import { feedbackFrom } from '../workflows/feedback';
import { planWorkflowFollowUp } from './follow-up-workflow';

type FinishedAgentRun = SandboxRun & Started;

/** Starts a run that continues a finished run's conversation, from the commit that it left. */
export async function followUp(
  services: Services,
  requester: Requester,
  runId: string,
  input: FollowUpInput,
  { isMessage = false } = {},
): Promise<Run> {
  const { db } = services;
  const addressed = await loadRun(db, (await readRun(db, requester, runId)).id);
  await refuseWithoutConversation(db, addressed);
  const item = await findItemOf(db, addressed);
  if (item) return sendItemBack(services, requester, item, input);

  return acceptRun(services, requester, ['follow-up', runId, input], async (tx) => {
    await readRun(tx, requester, runId);
    const run = await lockRun(tx, (await workBehind(tx, addressed)).id);
    const ofWorkflow =
      run.parentRunId || run.kind === 'workflow' ? await planWorkflowFollowUp(tx, run, input) : undefined;
    // Before the task is locked, since a review that changes its status locks the two in this order.
    const commit = ofWorkflow?.planned.baseCommit ?? run.commit;
    const wasAsking = await withdrawReview(tx, { ...run, commit }, requester.name);
    const { planned, agent } = ofWorkflow ?? {
      planned: await planTaskFollowUp(tx, requester, followable(run), input),
      agent: run,
    };
    if (isMessage && !isModelWork(agent.spec)) {
      throw conflict(`${agent.title} is a script, which reads no messages. Follow it up with a script.`);
    }
    // A message at an approval sends the work back, which is a reviewer's part.
    return { ...planned, keepsStarters: wasAsking && isMessage };
  });
}

/** A follow-up that is refused where a script would run the text. */
export function followUpWithMessage(
  services: Services,
  requester: Requester,
  runId: string,
  text: string,
): Promise<Run> {
  return followUp(services, requester, runId, { prompt: text }, { isMessage: true });
}

async function refuseWithoutConversation(db: Db, run: StoredRun): Promise<void> {
  const { kind } = run;
  if (run.type === 'batch') throw await addressOneItem(db, run);
  if (run.type === 'base_check') throw conflict(NO_AGENT_IN_CHECK);
  if (kind === 'shell') throw conflict('A shell has no conversation. Open a new shell on it to go on.');
  if (kind !== 'agent' && kind !== 'workflow') {
    throw conflict(`A ${kind} run has no conversation. Follow up its workflow, or one of its agent runs.`);
  }
}

async function planTaskFollowUp(
  tx: Db,
  requester: Requester,
  previous: FinishedAgentRun,
  input: FollowUpInput,
): Promise<PlannedRun> {
  refuseIfPruned(previous);
  const later = await loadRuns(tx, {
    projectId: previous.projectId,
    followUpOfRunId: previous.id,
    parentRunId: null,
  });
  const twin = later.find((run) => !run.finishedAt && !isReview(run));
  if (twin) throw conflict(`A follow-up of this run is already under way as run ${twin.id}.`);

  const project = await readProject(tx, requester, previous.projectId);
  const spec = followUpSpec({ ...previous.spec, budget: await wholeBudget(tx, previous) }, project, input);
  const task = await lockTask(tx, previous, taskIdOf(previous));
  const inherited = inherit.followUp(previous);
  // Its agent has not seen what its review has found.
  const review = later.findLast(isReview);
  const feedback = review?.outcome === 'failed' ? await feedbackFrom(tx, review) : undefined;
  return {
    ...(await nextAttempt(tx, requester, task, () => spec)),
    ...inherited,
    input: { ...inherited.input, feedback },
  };
}

function followable(run: StoredRun): FinishedAgentRun {
  if (!run.finishedAt) throw conflict(`The run is still ${run.status}. Wait for it, or cancel it.`);
  if (run.continuedInRunId && !wentToReview(run)) {
    throw conflict(`Run ${run.continuedInRunId} took over from this one. Follow that up.`);
  }
  if (run.type !== 'sandbox' || !isStarted(run)) {
    throw conflict('The run never began its work, so there is nothing to continue. Restart or replay it.');
  }
  return run;
}

/** The first attempt's budget, since an attempt after a provider's limit had only the rest of it. */
async function wholeBudget(tx: Db, run: FinishedAgentRun): Promise<Budget> {
  const { spec: first } = await loadFirstAttempt(tx, run);
  return first.type === 'sandbox' && first.profile?.id === run.spec.profile?.id
    ? first.budget
    : run.spec.budget;
}
