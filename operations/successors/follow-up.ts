import { conflict } from '../../domain/common/refusal';
import { followUpSpec } from '../../domain/run/derive-spec';
import type { FollowUpInput, Run } from '../../domain/run/run';
import type { SandboxSpec } from '../../domain/run/spec';
import { isStarted, type SandboxRun, type Started, type StoredRun } from '../../domain/run/stored';
import { definitionFrom, type Task } from '../../domain/task/task';
import type { Budget } from '../../domain/usage/budget';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { loadFirstAttempt, loadRuns, lockRun, readRun } from '../../store/runs';
import { insertTask, lockTask } from '../../store/tasks';
import { acceptRun, nextAttempt, type Requester } from '../runs/accept';
import { refuseIfPruned } from '../runs/retention';
import { inherit } from '../runs/successor';
import type { Services } from '../services';

type FinishedAgentRun = SandboxRun & Started & { taskId: string };

/** Starts a run that continues a finished run's conversation, from the commit that it left. */
export async function followUp(
  services: Services,
  requester: Requester,
  runId: string,
  input: FollowUpInput,
  { isMessage = false } = {},
): Promise<Run> {
  return acceptRun(services, requester, ['follow-up', runId, input], async (tx) => {
    await readRun(tx, requester, runId);
    const previous = followable(await lockRun(tx, runId));
    if (isMessage && previous.spec.agent === 'command') throw conflict('A script reads no messages.');
    refuseIfPruned(previous);
    const [twin] = await loadRuns(tx, {
      projectId: previous.projectId,
      followUpOfRunId: runId,
      parentRunId: null,
      finishedAt: null,
    });
    if (twin) throw conflict(`A follow-up of this run is already under way as run ${twin.id}.`);

    const project = await readProject(tx, requester, previous.projectId);
    const spec = followUpSpec({ ...previous.spec, budget: await wholeBudget(tx, previous) }, project, input);
    return {
      ...(await nextAttempt(tx, requester, await taskFor(tx, previous, spec), () => spec)),
      ...inherit.followUp(previous),
    };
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

function followable(run: StoredRun): FinishedAgentRun {
  const { taskId } = run;
  if (run.kind === 'shell') throw conflict('A shell has no conversation. Open a new shell on it to go on.');
  if (run.kind !== 'agent' || !taskId) {
    throw conflict(`A ${run.kind} run has no conversation. Follow up one of its workflow's agent runs.`);
  }
  if (!run.finishedAt) throw conflict(`The run is still ${run.status}. Wait for it, or cancel it.`);
  if (run.continuedInRunId) {
    throw conflict(`Run ${run.continuedInRunId} took over from this one. Follow that up.`);
  }
  if (run.type !== 'sandbox' || !isStarted(run)) {
    throw conflict('The run never began its work, so there is nothing to continue. Restart or replay it.');
  }
  return { ...run, taskId };
}

/** The first attempt's budget, since an attempt after a provider's limit had only the rest of it. */
async function wholeBudget(tx: Db, run: FinishedAgentRun): Promise<Budget> {
  const { spec: first } = await loadFirstAttempt(tx, run);
  return first.type === 'sandbox' && first.profile?.id === run.spec.profile?.id
    ? first.budget
    : run.spec.budget;
}

/** A node's task belongs to its workflow, so a follow-up of it is a task of its own. */
async function taskFor(tx: Db, previous: FinishedAgentRun, spec: SandboxSpec): Promise<Task> {
  if (!previous.parentRunId) return lockTask(tx, previous, previous.taskId);
  return insertTask(tx, previous, previous.projectId, definitionFrom(spec));
}
