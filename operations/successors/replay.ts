import { conflict, invalid } from '../../domain/common/refusal';
import { overridden, replaySource } from '../../domain/run/derive-spec';
import type { ReplayInput } from '../../domain/run/requests';
import type { Run } from '../../domain/run/run';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import {
  findActiveReplay,
  loadFirstAttempt,
  loadRun,
  lockRun,
  readRun,
  type PlannedRun,
} from '../../store/runs';
import { lockTask } from '../../store/tasks';
import { replayInBatch } from '../batches/replay';
import { acceptRun, nextAttempt, type Requester } from '../runs/accept';
import { refuseIfPruned } from '../runs/retention';
import { inherit } from '../runs/successor';
import type { Services } from '../services';
import { checkReferences, namedProfile } from '../tasks/save';
import { planWorkflowReplay } from './replay-workflow';

export async function replayRun(
  services: Services,
  requester: Requester,
  runId: string,
  input: ReplayInput,
): Promise<Run> {
  const { db } = services;
  const { rootRunId } = await readRun(db, requester, runId);
  if ((await loadRun(db, rootRunId)).type === 'batch') {
    return replayInBatch(services, requester, await loadRun(db, runId), input);
  }
  return acceptRun(services, requester, ['replay', runId, input], async (tx) => {
    // It may have been deleted meanwhile.
    await readRun(tx, requester, runId);
    const original = await lockRun(tx, rootRunId);
    // Replaying a node means replaying its workflow from there.
    const fromRunId = input.fromRunId ?? (runId === rootRunId ? undefined : runId);

    // Only a replay that builds on stored work needs it.
    if (fromRunId || original.baseCommit !== original.originCommit) refuseIfPruned(original);

    const planned =
      original.type === 'workflow'
        ? await planWorkflowReplay(tx, original, { ...input, fromRunId })
        : await planTaskReplay(tx, requester, await loadFirstAttempt(tx, original), input);
    // Replays with different overrides may run side by side; the same one twice is a double click.
    const twin = await findActiveReplay(tx, planned);
    if (twin) throw conflict(`The same replay is already under way as run ${twin.id}.`);
    return planned;
  });
}

async function planTaskReplay(
  tx: Db,
  requester: Requester,
  original: StoredRun,
  input: ReplayInput,
): Promise<PlannedRun> {
  if (original.type !== 'sandbox' || !original.taskId) {
    throw conflict(`A ${original.kind} run cannot be replayed.`);
  }
  for (const field of ['inputs', 'fromRunId'] as const) {
    if (input[field]) throw invalid(field, 'is for workflow runs only');
  }

  const task = await lockTask(tx, requester, original.taskId);
  const { overrides = {} } = input;
  const spec = {
    ...overridden(original.spec, overrides, await namedProfile(tx, requester, overrides)),
    ...replaySource(original.spec, original.originCommit, overrides),
  };
  await checkReferences(tx, requester, task.projectId, spec);

  return { ...(await nextAttempt(tx, requester, task, () => spec)), ...inherit.replay(original, overrides) };
}
