import type { Run } from '../domain/run';
import { freezeSpec } from '../domain/run-spec';
import { lockTask } from '../store/tasks';
import { acceptRun, nextAttempt, type Requester } from './accept-run';
import { namedProfile } from './save-task';
import type { Services } from './services';

export async function startRun(services: Services, requester: Requester, taskId: string): Promise<Run> {
  return acceptRun(services, requester, ['start', taskId], async (tx) => {
    const task = await lockTask(tx, requester, taskId);
    const profile = await namedProfile(tx, requester, task);
    return nextAttempt(tx, requester, task, (project) => freezeSpec(project, task, profile));
  });
}
