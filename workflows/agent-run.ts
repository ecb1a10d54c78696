import { CancellationScope, CancelledFailure } from '@temporalio/workflow';
import type { RunObservation, SandboxActivities } from '../activities';
import type { Failure } from '../domain/run/failure';
import { type HeldSlot, mayBeSavedLater, type RunRef, type TurnRef } from '../domain/run/orchestration';
import { control, failureOf, sandboxOn } from './activities';
import { Alarm } from './alarm';
import { closeAs, judge, observationOf, publishIfDue } from './close';

interface Slot {
  sandbox: SandboxActivities;
  ref: TurnRef;
}

/** The life of an agent, or of a gate's command: slot, start, follow, collect, judge, publish, finish. */
export async function agentRun({ slotQueue, ...run }: RunRef & HeldSlot): Promise<void> {
  let verdict = await judge(run, await takeTurn(run, slotQueue));
  // The agent has asked, or has a message to read. The wait for an answer is part of the wait for a slot.
  while (verdict === 'again') verdict = await judge(run, await takeTurn(run));
  closeAs(await publishIfDue(run, verdict));
}

async function takeTurn(run: RunRef, slotQueue?: string): Promise<RunObservation> {
  let observed: RunObservation;
  let slot: Slot | undefined;
  try {
    slot = slotQueue ? { sandbox: sandboxOn(slotQueue), ref: { ...run, turn: 1 } } : await waitForSlot(run);
    await slot.sandbox.startSandbox(slot.ref);
    observed = { exit: await slot.sandbox.followSandbox(slot.ref) };
  } catch (error) {
    observed = observationOf(error);
  }

  // Without Docker there is nothing to ask. The sweep keeps the work and cleans up when it is back.
  if (slot && observed.failure?.code !== 'docker_unavailable') {
    const lostWork = await collectAndRemove(slot, { stopped: observed.exit !== undefined });
    observed.failure ??= lostWork;
  }
  return { ...observed, turn: slot?.ref.turn };
}

async function waitForSlot(run: RunRef): Promise<Slot> {
  for (const alarm = new Alarm(); ;) {
    const claim = await control.claimSlot(run);
    if (claim === 'finished') throw new CancelledFailure('The run ended while it had no slot');
    if (claim === 'queued') await alarm.wait();
    else if ('waitMs' in claim) await alarm.wait(claim.waitMs);
    else return { sandbox: sandboxOn(claim.taskQueue), ref: { ...run, turn: claim.turn ?? 1 } };
  }
}

/** Keeps the log and the work, and removes the sandbox. Returns the reason if the work could not be kept. */
function collectAndRemove(
  { sandbox, ref }: Slot,
  { stopped }: { stopped: boolean },
): Promise<Failure | undefined> {
  // A cancelled scope would refuse to schedule any of this.
  return CancellationScope.nonCancellable(async () => {
    if (!stopped) {
      await sandbox.stopSandbox(ref).catch(failureOf);
      await sandbox.followSandbox(ref).catch(failureOf);
    }
    const lostWork = await sandbox.collectWork(ref).then(() => undefined, failureOf);
    // A sandbox that is left here is finished by the sweep.
    if (!lostWork || !mayBeSavedLater(lostWork)) await sandbox.removeSandbox(ref).catch(failureOf);
    return lostWork;
  });
}
