import { CancellationScope, CancelledFailure } from '@temporalio/workflow';
import type { RunObservation, SandboxActivities } from '../activities';
import type { Failure } from '../domain/run/failure';
import { type HeldSlot, mayBeSavedLater, type RunRef } from '../domain/run/orchestration';
import { control, failureOf, sandboxOn } from './activities';
import { Alarm } from './alarm';
import { closeAs, judgeAndPublish, observationOf } from './close';

/** The life of an agent, or of a gate's command: slot, start, follow, collect, judge, publish, finish. */
export async function agentRun({ slotQueue, ...run }: RunRef & HeldSlot): Promise<void> {
  let observed: RunObservation;
  let sandbox: SandboxActivities | undefined;
  try {
    sandbox = slotQueue ? sandboxOn(slotQueue) : await waitForSlot(run);
    await sandbox.startSandbox(run);
    observed = { exit: await sandbox.followSandbox(run) };
  } catch (error) {
    observed = observationOf(error);
  }

  // Without Docker there is nothing to ask. The sweep keeps the work and cleans up when it is back.
  if (sandbox && observed.failure?.code !== 'docker_unavailable') {
    const lostWork = await collectAndRemove(sandbox, run, { stopped: observed.exit !== undefined });
    observed.failure ??= lostWork;
  }
  closeAs(await judgeAndPublish(run, observed));
}

async function waitForSlot(run: RunRef): Promise<SandboxActivities> {
  for (const alarm = new Alarm(); ;) {
    const claim = await control.claimSlot(run);
    if (claim === 'finished') throw new CancelledFailure('The run was cancelled while it was queued');
    if (claim === 'queued') await alarm.wait();
    else if ('waitMs' in claim) await alarm.wait(claim.waitMs);
    else return sandboxOn(claim.taskQueue);
  }
}

/** Keeps the log and the work, and removes the sandbox. Returns the reason if the work could not be kept. */
function collectAndRemove(
  sandbox: SandboxActivities,
  run: RunRef,
  { stopped }: { stopped: boolean },
): Promise<Failure | undefined> {
  // A cancelled scope would refuse to schedule any of this.
  return CancellationScope.nonCancellable(async () => {
    if (!stopped) {
      await sandbox.stopSandbox(run).catch(failureOf);
      await sandbox.followSandbox(run).catch(failureOf);
    }
    const lostWork = await sandbox.collectWork(run).then(() => undefined, failureOf);
    // A sandbox that is left here is finished by the sweep.
    if (!lostWork || !mayBeSavedLater(lostWork)) await sandbox.removeSandbox(run).catch(failureOf);
    return lostWork;
  });
}
