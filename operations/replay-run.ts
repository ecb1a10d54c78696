import { conflict } from '../domain/refusal';
import type { ReplayInput, Run } from '../domain/run';
import { replaySpec } from '../domain/run-spec';
import { findActiveReplay, readRun } from '../store/runs';
import { lockTask } from '../store/tasks';
import { acceptRun, nextAttempt, type Requester } from './accept-run';
import { checkRunnable } from './save-task';
import type { Services } from './services';

export async function replayRun(
  services: Services,
  requester: Requester,
  runId: string,
  input: ReplayInput,
): Promise<Run> {
  return acceptRun(services, requester, ['replay', runId, input], async (tx) => {
    const original = await readRun(tx, requester, runId);
    if (!original.taskId) throw conflict(`A ${original.kind} run cannot be replayed.`);
    const task = await lockTask(tx, requester, original.taskId);

    const spec = replaySpec(original, input.overrides);
    await checkRunnable(tx, requester, task.projectId, spec);
    // Replays with different overrides may run side by side; the same one twice is a double click.
    const twin = await findActiveReplay(tx, original, spec);
    if (twin) throw conflict(`The same replay is already under way as run ${twin.id}.`);

    return { ...(await nextAttempt(tx, requester, task, () => spec)), replayOfRunId: original.id };
  });
}
