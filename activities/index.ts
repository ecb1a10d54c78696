import { type Ending, engineQueue, type RunRef, type TurnRef } from '../domain/run/orchestration';
import type { Turn } from '../domain/run/turn';
import type { ContainerExit } from '../domain/sandbox/sandbox';
import { publishRun } from '../operations/publishing/publish-run';
import { advanceRun } from '../operations/runs/advance';
import { recordCancellation } from '../operations/runs/cancel';
import { finishRun, type Verdict } from '../operations/runs/finish';
import type { Progress } from '../operations/runs/progress';
import { type NextStep, settleStep } from '../operations/runs/settle';
import { claimSlot } from '../operations/runs/slots';
import type { RunObservation } from '../operations/runs/types/type';
import { type Firing, recordFiring, settleFiring } from '../operations/triggers/fire-schedule';
import { sandboxOf, type WorkerContext } from './context';
import { withNextNode } from './next-node';
import { retryThroughOutages } from './retry';
import { collectWork } from './sandbox/collect-work';
import { followAndCollect, followToEnd, judgeAndRemove, type SandboxEnd } from './sandbox/run';
import { startSandbox } from './sandbox/start';
import { isFirstTry } from './tries';

export interface TriggerActivities {
  recordFiring: (firing: Firing) => Promise<string | null>;
  settleFiring: (deliveryId: string) => Promise<boolean>;
}

export type { NextStep, RunObservation, SandboxEnd };

export type TurnEnd = Ending | 'publish' | 'again';

/** These need no container, so any worker runs them. */
export interface ControlActivities {
  claimSlot: (
    run: RunRef,
  ) => Promise<{ taskQueue: string; turn?: number } | { waitMs: number } | 'queued' | 'finished'>;
  finishRun: (run: TurnRef & RunObservation) => Promise<Verdict>;
  publishRun: (run: RunRef) => Promise<NextStep>;
  advanceWorkflow: (run: RunRef & { after: number }) => Promise<Progress>;
  recordCancellation: (run: RunRef) => Promise<void>;
  settleStep: (run: RunRef) => Promise<NextStep>;
}

/** These run on the task queue of the engine that has the run's container. */
export interface SandboxActivities {
  /** Starts, follows and collects. */
  runSandbox: (run: TurnRef) => Promise<SandboxEnd>;
  /** Judges and removes. */
  finishSandbox: (run: TurnRef & RunObservation) => Promise<TurnEnd>;
  // The parts of those two, for when something has gone wrong.
  startSandbox: (run: TurnRef) => Promise<void>;
  followSandbox: (run: TurnRef) => Promise<ContainerExit>;
  stopSandbox: (run: TurnRef) => Promise<void>;
  collectWork: (run: TurnRef) => Promise<void>;
  removeSandbox: (run: TurnRef) => Promise<void>;
}

const IN_DOCKER = { usesDocker: true };

export function controlActivities(context: WorkerContext): ControlActivities {
  return {
    claimSlot: retryThroughOutages(context, {}, async ({ runId }) => {
      const claim = await claimSlot(context, runId);
      if (typeof claim === 'string' || 'waitMs' in claim) return claim;
      return { taskQueue: engineQueue(context.installId, claim.engine), turn: claim.turn };
    }),
    advanceWorkflow: retryThroughOutages(context, {}, async (ref, signal) =>
      withNextNode(context, ref, await advanceRun(context, ref.runId, ref.after, signal)),
    ),
    recordCancellation: retryThroughOutages(context, {}, ({ runId }) => recordCancellation(context, runId)),
    settleStep: retryThroughOutages(context, {}, async (ref, signal) =>
      withNextNode(context, ref, await settleStep(context, ref.runId, signal)),
    ),
    finishRun: retryThroughOutages(context, {}, ({ runId, ...observed }) =>
      finishRun(context, runId, observed),
    ),
    publishRun: retryThroughOutages(context, {}, ({ runId }, signal) => publishRun(context, runId, signal)),
  };
}

export function sandboxActivities(context: WorkerContext): SandboxActivities {
  return {
    runSandbox: retryThroughOutages(context, IN_DOCKER, async (ref, signal) => {
      const turn = turnOf(ref);
      await startSandbox(context, turn, signal);
      // Collecting may be what has killed a worker, and its own step counts such tries.
      if (!isFirstTry()) return { exit: await followToEnd(context, turn, signal) };
      return followAndCollect(context, turn, signal);
    }),
    finishSandbox: retryThroughOutages(context, IN_DOCKER, async (seen) => {
      const verdict = await judgeAndRemove(context, turnOf(seen), seen);
      if (verdict === 'publish' || verdict === 'again') return verdict;
      return withNextNode(context, seen, { finished: verdict });
    }),
    startSandbox: retryThroughOutages(context, IN_DOCKER, (ref, signal) =>
      startSandbox(context, turnOf(ref), signal),
    ),
    followSandbox: retryThroughOutages(context, IN_DOCKER, (ref, signal) =>
      followToEnd(context, turnOf(ref), signal),
    ),
    stopSandbox: retryThroughOutages(context, IN_DOCKER, (ref) => sandboxOf(context, turnOf(ref)).stop()),
    collectWork: retryThroughOutages(context, IN_DOCKER, (ref, signal) =>
      collectWork(context, turnOf(ref), signal),
    ),
    removeSandbox: retryThroughOutages(context, IN_DOCKER, (ref) => sandboxOf(context, turnOf(ref)).remove()),
  };
}

function turnOf({ runId: id, turn = 1 }: TurnRef): Turn {
  return { id, turn };
}

export function triggerActivities(context: WorkerContext): TriggerActivities {
  return {
    recordFiring: (firing) => recordFiring(context, firing),
    settleFiring: (deliveryId) => settleFiring(context, deliveryId),
  };
}
