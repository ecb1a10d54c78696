import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  condition,
  defineSignal,
  isCancellation,
  setHandler,
} from '@temporalio/workflow';
import type { RunObservation, SandboxActivities } from '../activities';
import type { Failure } from '../domain/failure';
import { type RunRef, WAKE_SIGNAL } from '../domain/orchestration';
import { control, failureOf, sandboxOn } from './activities';

/** The life of an agent run: a slot, a container, its log, its work, a verdict. */
export async function agentRun(run: RunRef): Promise<void> {
  const observed: RunObservation = {};
  let sandbox: SandboxActivities | undefined;
  try {
    sandbox = await waitForSlot(run);
    await sandbox.startSandbox(run);
    observed.exit = await sandbox.followSandbox(run);
  } catch (error) {
    if (isCancellation(error)) observed.cancelled = true;
    else observed.failure = failureOf(error);
  }

  // A cancelled scope would refuse to schedule any of this.
  const status = await CancellationScope.nonCancellable(async () => {
    // Without Docker there is nothing to ask. The sweep keeps the work and cleans up when it is back.
    if (sandbox && observed.failure?.code !== 'docker_unavailable') {
      const lostWork = await windDown(sandbox, run, { stopped: observed.exit !== undefined });
      observed.failure ??= lostWork;
    }
    return control.finishRun({ ...run, ...observed });
  });

  // So that Temporal Web shows the run's own status.
  if (status === 'failed')
    throw ApplicationFailure.create({
      type: 'RunFailed',
      nonRetryable: true,
      category: 'BENIGN',
      message: 'The run failed',
    });
  if (status === 'cancelled' && observed.cancelled) throw new CancelledFailure('The run was cancelled');
}

async function waitForSlot(run: RunRef): Promise<SandboxActivities> {
  let wakes = 0;
  setHandler(defineSignal(WAKE_SIGNAL), () => {
    wakes++;
  });
  for (;;) {
    const seen = wakes;
    const claim = await control.claimSlot(run);
    if (claim === 'finished') throw new CancelledFailure('The run was cancelled while it was queued');
    if (claim !== 'queued') return sandboxOn(claim.taskQueue);
    await condition(() => wakes > seen);
  }
}

/** Keeps the log and the work, and removes the sandbox. Returns the reason if the work could not be kept. */
async function windDown(
  sandbox: SandboxActivities,
  run: RunRef,
  { stopped }: { stopped: boolean },
): Promise<Failure | undefined> {
  if (!stopped) {
    await sandbox.stopSandbox(run).catch(failureOf);
    await sandbox.followSandbox(run).catch(failureOf);
  }
  const lostWork = await sandbox.collectWork(run).then(() => undefined, failureOf);
  // If this fails too, the sweep removes it.
  if (lostWork?.code !== 'docker_unavailable') await sandbox.removeSandbox(run).catch(failureOf);
  return lostWork;
}
