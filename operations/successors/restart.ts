import { conflict } from '../../domain/common/refusal';
import { freezeSpec } from '../../domain/run/derive-spec';
import type { Run } from '../../domain/run/run';
import type { TaskChanges } from '../../domain/task/task';
import { findActiveRun, lockTask } from '../../store/tasks';
import { acceptRun, nextAttempt, type Requester } from '../runs/accept';
import type { Services } from '../services';
import { applyChanges, namedProfile } from '../tasks/save';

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
    const edited = await applyChanges(tx, requester, task, changes);
    const profile = await namedProfile(tx, requester, edited);
    return nextAttempt(tx, requester, edited, (project) => freezeSpec(project, edited, profile));
  });
}
