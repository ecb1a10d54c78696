import { CancellationScope, CancelledFailure, patched } from '@temporalio/workflow';
import type { RunObservation, SandboxActivities, SandboxEnd, TurnEnd } from '../activities';
import type { Failure } from '../domain/run/failure';
import {
  type HeldSlot,
  mayBeSavedLater,
  type NewChildren,
  type RunRef,
  type TurnRef,
} from '../domain/run/orchestration';
import type { ContainerExit } from '../domain/sandbox/sandbox';
import { control, failureOf, sandboxOn } from './activities';
import { Alarm } from './alarm';
import { closeAs, judge, observationOf, publishIfDue } from './close';

interface Slot {
  sandbox: SandboxActivities;
  ref: TurnRef;
}

/** The life of an agent, or of a gate's command: slot, start, follow, collect, judge, publish, finish. */
export async function agentRun({ slotQueue, ...run }: RunRef & HeldSlot): Promise<NewChildren | undefined> {
  let verdict = await takeTurn(run, slotQueue);
  // The agent has asked, or has a message to read. The wait for an answer is part of the wait for a slot.
  while (verdict === 'again') verdict = await takeTurn(run);
  return closeAs(await publishIfDue(run, verdict));
}

async function takeTurn(run: RunRef, slotQueue?: string): Promise<TurnEnd> {
  let slot: Slot | undefined;
  let end: SandboxEnd;
  try {
    slot = slotQueue ? { sandbox: sandboxOn(slotQueue), ref: { ...run, turn: 1 } } : await waitForSlot(run);
    end = await startFollowAndCollect(slot);
  } catch (error) {
    return slot ? cleanUpAndJudge(slot, observationOf(error)) : judge(run, observationOf(error));
  }
  const { exit, isCollected, lostWork } = end;
  return isCollected ? judgeAndRemove(slot, exit) : cleanUpAndJudge(slot, { exit }, lostWork);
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

async function startFollowAndCollect({ sandbox, ref }: Slot): Promise<SandboxEnd> {
  // Release 0.1 has a step for each.
  if (!patched('run-sandbox')) {
    await sandbox.startSandbox(ref);
    return { exit: await sandbox.followSandbox(ref) };
  }

  const running = sandbox.runSandbox(ref);
  const cancelled = CancellationScope.current().cancelRequested;
  if (await Promise.race([running.then(() => false), cancelled.catch(() => true)])) {
    // The step would learn of the cancel only by its next heartbeat. It may still be starting the container.
    await CancellationScope.nonCancellable(() => Promise.allSettled([sandbox.stopSandbox(ref), running]));
    await cancelled;
  }
  return running;
}

/** The usual end. If the engine's step gives up, any worker gives the verdict, and the sweep removes the sandbox. */
function judgeAndRemove({ sandbox, ref }: Slot, exit: ContainerExit): Promise<TurnEnd> {
  return CancellationScope.nonCancellable(() =>
    sandbox.finishSandbox({ ...ref, exit }).catch(() => judge(ref, { exit })),
  );
}

/** The end of a turn in which something went wrong. Each step then has tries of its own. */
async function cleanUpAndJudge(slot: Slot, observed: RunObservation, lostWork?: Failure): Promise<TurnEnd> {
  const { sandbox, ref } = slot;
  // Without Docker there is nothing to ask. The sweep keeps the work and cleans up when it is back.
  if (observed.failure?.code === 'docker_unavailable') return judge(ref, observed);

  // A cancelled scope would refuse to schedule any of this.
  await CancellationScope.nonCancellable(async () => {
    if (!observed.exit) {
      await sandbox.stopSandbox(ref).catch(failureOf);
      await sandbox.followSandbox(ref).catch(failureOf);
    }
    lostWork ??= await sandbox.collectWork(ref).then(() => undefined, failureOf);
    // A sandbox that is left here is finished by the sweep.
    if (!lostWork || !mayBeSavedLater(lostWork)) await sandbox.removeSandbox(ref).catch(failureOf);
  });
  return judge(ref, { ...observed, failure: observed.failure ?? lostWork });
}
