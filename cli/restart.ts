// Restarts whatever an id names: a task, or the workflow of a run.
import type { RestartInput } from '../domain/run/requests';
import type { Run } from '../domain/run/run';
import { checkoutRoot } from './checkout/git';
import { uploadCheckout } from './checkout/upload';
import { taskChanges, type TaskFlags } from './flags';
import { findRunOrTask, isRun } from './lookup';
import type { Session } from './session';

type RestartFlags = TaskFlags & { upload?: boolean; include?: string[] };

export async function restart(session: Session, id: string, flags: RestartFlags): Promise<Run> {
  if (flags.include && !flags.upload) throw new Error('--include needs --upload.');
  const { client } = session;
  const found = await findRunOrTask(client, id);
  const runId = isRun(found) ? found.rootRunId : found.workflowRunId;
  const run = runId ? await client.run(runId) : undefined;
  if (run && !run.taskId) return restartWorkflow(session, run, flags);

  const task = await client.task(run?.taskId ?? found.id);
  const changes = await taskChanges(client, flags, task);
  return client.restartTask(task.id, { ...changes, ...(await sourceOf(session, task, flags)) });
}

async function restartWorkflow(session: Session, run: Run, flags: RestartFlags): Promise<Run> {
  const changes = await taskChanges(session.client, { ...flags, ref: undefined });
  if (Object.values<unknown>(changes).some((value) => value !== undefined)) {
    throw new Error(
      "A workflow's restart takes only --ref and --upload. Edit the workflow, or use `runtree replay`.",
    );
  }
  const snapshotId = 'snapshotId' in run.spec ? run.spec.snapshotId : null;
  return session.client.restartRun(run.id, await sourceOf(session, { ...run, snapshotId }, flags));
}

async function sourceOf(
  session: Session,
  { projectId, snapshotId }: { projectId: string; snapshotId: string | null },
  { upload, include, ref }: RestartFlags,
): Promise<RestartInput> {
  if (upload) {
    const root = checkoutRoot('Leave out --upload.');
    return { ref: null, snapshotId: await uploadCheckout(session, projectId, root, include) };
  }
  if (ref !== undefined) return { ref, snapshotId: null };
  if (snapshotId) {
    session.out.note('Starting from the same upload as before; --upload takes the checkout as it is now.');
  }
  return {};
}
