import { conflict, invalid, validate } from '../../domain/common/refusal';
import { isReview } from '../../domain/policy/review';
import { freezeSpec } from '../../domain/run/derive-spec';
import type { RestartInput } from '../../domain/run/requests';
import type { Run } from '../../domain/run/run';
import { isFinal } from '../../domain/run/status';
import type { StoredRun } from '../../domain/run/stored';
import type { Task, TaskChanges } from '../../domain/task/task';
import { AgentOverrides, WorkflowRunInput } from '../../domain/workflow/saved';
import type { Db } from '../../store/database';
import { loadRun, readRun } from '../../store/runs';
import { findActiveRun, lockTask } from '../../store/tasks';
import { findItemOf, retryItem } from '../batches/item-actions';
import { restartBatch } from '../batches/restart';
import { startRepoWorkflow } from '../environment/workflows';
import { findOpenReview, workBehind } from '../policy/reviewed';
import { historyOf } from '../publishing/history';
import { acceptRun, nextAttempt, type Requester } from '../runs/accept';
import type { Services } from '../services';
import { applyChanges, namedProfile } from '../tasks/save';
import { startWorkflow } from '../workflows/start';

/** Restarts a run's task or workflow. A node stands for its workflow, so that none of the gates is left out. */
export async function restartRun(
  services: Services,
  requester: Requester,
  runId: string,
  input: RestartInput = {},
): Promise<Run> {
  const { db } = services;
  const addressed = await loadRun(db, (await readRun(db, requester, runId)).rootRunId);
  if (isReview(addressed)) refuseIfUnfinished(addressed);
  const root = await workBehind(db, addressed);
  if (root.type === 'batch') return restartInBatch(services, requester, root, runId, input);
  const { ref = null, snapshotId = null } = input;
  const source = Object.keys(input).length > 0 ? { ref, snapshotId } : undefined;
  if (root.taskId) return restartTask(services, requester, root.taskId, source ?? {});
  if (root.type !== 'workflow') throw conflict('This run has neither a task nor a workflow to restart.');
  return restartWorkflow(services, requester, root, source);
}

/** A run of an item stands for that item, which keeps its place in the batch. */
async function restartInBatch(
  services: Services,
  requester: Requester,
  batch: StoredRun<'batch'>,
  runId: string,
  { ref, snapshotId }: RestartInput,
): Promise<Run> {
  const { db } = services;
  if (snapshotId) throw invalid('snapshotId', 'is not for a batch, which works on a branch');
  const item = await findItemOf(db, await loadRun(db, runId));
  if (item && ref) throw invalid('ref', 'is not for an item, which works on the branch of its batch');
  if (item) return retryItem(services, requester, item);
  return restartBatch(services, requester, batch.id, ref === undefined ? {} : { ref });
}

/** The edit and the start are one transaction: if either is refused, neither happens. */
export async function restartTask(
  services: Services,
  requester: Requester,
  taskId: string,
  changes: TaskChanges,
): Promise<Run> {
  return acceptRun(services, requester, ['restart', taskId, changes], async (tx) => {
    const task = await lockTask(tx, requester, taskId);
    const active = await findActiveRun(tx, taskId);
    if (active) {
      throw conflict(
        `Attempt #${active.attempt} of the task is still ${active.status}. Wait for it, or cancel it.`,
      ).withSteps({ action: 'cancel', runId: active.id });
    }
    await refuseIfInReview(tx, task);
    const edited = await applyChanges(tx, requester, task, changes);
    const profile = await namedProfile(tx, requester, edited);
    return nextAttempt(tx, requester, edited, (project) => freezeSpec(project, edited, profile));
  });
}

/** The workflow's latest version starts afresh, with the run's inputs. */
/** Approved later, the older work would take the place of the new on the task's branch. */
async function refuseIfInReview(tx: Db, { status, latestRunId }: Task): Promise<void> {
  if (!status || !latestRunId || isFinal(status)) return;
  const review = await findOpenReview(tx, await loadRun(tx, latestRunId));
  if (!review) return;
  throw conflict("The task's work is still in review. Wait for that, or cancel it.").withSteps({
    action: 'cancel',
    runId: review.id,
  });
}

async function restartWorkflow(
  services: Services,
  requester: Requester,
  root: StoredRun<'workflow'>,
  source: RestartInput | undefined,
): Promise<Run> {
  const { id, projectId, priority, spec, input } = root;
  const { workflow, title, issue, attachmentIds } = spec;
  if (!workflow) throw new Error(`The root run ${id} names no workflow`);
  refuseIfUnfinished(root);

  // A replay names one commit as its source, and a revision the branch that it revises.
  const [first] = await historyOf(services.db, root);
  const began = first.type === 'workflow' ? first.spec : { ...spec, ref: first.spec.ref };
  const { ref, snapshotId } = source ?? began;
  const start = validate(WorkflowRunInput, {
    ...{ projectId, priority, title, attachmentIds, ref, snapshotId },
    inputs: input.inputs,
    ...(issue && { issue }),
    ...(began.overrides && { overrides: AgentOverrides.strip().parse(began.overrides) }),
  });
  const { kind = 'manual', context } = requester.origin ?? {};
  const restarter = { ...requester, origin: { kind, context: { ...context, restartOfRunId: id } } };
  return 'id' in workflow
    ? startWorkflow(services, restarter, workflow.id, start)
    : startRepoWorkflow(services, restarter, { projectId, name: workflow.name }, start);
}

function refuseIfUnfinished({ id, status, finishedAt }: StoredRun): void {
  if (finishedAt) return;
  throw conflict(`The run is still ${status}. Wait for it, or cancel it.`).withSteps({
    action: 'cancel',
    runId: id,
  });
}
