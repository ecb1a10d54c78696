import type { Run } from '../../domain/run/run';
import { freezeSpec } from '../../domain/run/derive-spec';
import type { Task } from '../../domain/task/task';
import type { Inputs } from '../../domain/workflow/inputs';
import { lockTask } from '../../store/tasks';
import { acceptRun, nextAttempt, type Requester } from './accept';
import { checkReferences, namedProfile } from '../tasks/save';
import type { Services } from '../services';

/** What a trigger or a start adds to one run. The task stays as it is. */
export interface TaskRunInput extends Partial<Pick<Task, 'issue' | 'ref' | 'attachmentIds' | 'priority'>> {
  inputs?: Inputs;
}

export async function startRun(
  services: Services,
  requester: Requester,
  taskId: string,
  given?: TaskRunInput,
): Promise<Run> {
  const { inputs = {}, issue, ref, priority, attachmentIds = [] } = given ?? {};
  return acceptRun(services, requester, ['start', taskId, ...(given ? [given] : [])], async (tx) => {
    const task = await lockTask(tx, requester, taskId);
    const profile = await namedProfile(tx, requester, task);
    const definition = {
      ...task,
      ...(issue && { issue }),
      ...(priority && { priority }),
      ...(ref && { ref, snapshotId: null }),
      attachmentIds: [...task.attachmentIds, ...attachmentIds],
    };
    if (attachmentIds.length > 0) await checkReferences(tx, requester, task.projectId, definition);
    const planned = await nextAttempt(tx, requester, definition, (project) =>
      freezeSpec(project, definition, profile),
    );
    return Object.keys(inputs).length > 0 ? { ...planned, input: { inputs } } : planned;
  });
}
