import { engineQueue, type RunRef, type TurnRef } from '../domain/run/orchestration';
import type { RunStatus } from '../domain/run/status';
import type { Turn } from '../domain/run/turn';
import type { ContainerExit } from '../domain/sandbox/sandbox';
import { publishRun } from '../operations/publishing/publish-run';
import { advanceRun } from '../operations/runs/advance';
import { recordCancellation } from '../operations/runs/cancel';
import { finishRun } from '../operations/runs/finish';
import type { Progress } from '../operations/runs/progress';
import { type NextStep, settleStep } from '../operations/runs/settle';
import { claimSlot } from '../operations/runs/slots';
import type { RunObservation } from '../operations/runs/types/type';
import { type Firing, recordFiring, settleFiring } from '../operations/triggers/fire-schedule';
import { sandboxOf, type WorkerContext } from './context';
import { retryThroughOutages } from './retry';
import { collectWork } from './sandbox/collect-work';
import { followSandbox } from './sandbox/follow';
import { requireRoom } from './sandbox/full-disk';
import { startSandbox } from './sandbox/start';

export interface TriggerActivities {
  recordFiring: (firing: Firing) => Promise<string | null>;
  settleFiring: (deliveryId: string) => Promise<boolean>;
}

export type { NextStep, RunObservation };

/** These need no container, so any worker runs them. */
export interface ControlActivities {
  claimSlot: (
    run: RunRef,
  ) => Promise<{ taskQueue: string; turn?: number } | { waitMs: number } | 'queued' | 'finished'>;
  finishRun: (run: TurnRef & RunObservation) => Promise<RunStatus | 'publish' | 'again'>;
  publishRun: (run: RunRef) => Promise<NextStep>;
  advanceWorkflow: (run: RunRef & { after: number }) => Promise<Progress>;
  recordCancellation: (run: RunRef) => Promise<void>;
  settleStep: (run: RunRef) => Promise<NextStep>;
}

/** These run on the task queue of the engine that has the run's container. */
export interface SandboxActivities {
  startSandbox: (run: TurnRef) => Promise<void>;
  followSandbox: (run: TurnRef) => Promise<ContainerExit>;
  stopSandbox: (run: TurnRef) => Promise<void>;
  collectWork: (run: TurnRef) => Promise<void>;
  removeSandbox: (run: TurnRef) => Promise<void>;
}

/** A run that has done nothing yet should fail soon. One with work to lose waits out a restart of the engine. */
const BEFORE_WORK = { dockerSeconds: 3 };
const WITH_WORK = { dockerSeconds: 20 };

export function controlActivities(context: WorkerContext): ControlActivities {
  return {
    claimSlot: retryThroughOutages(context, {}, async ({ runId }) => {
      const claim = await claimSlot(context, runId);
      if (typeof claim === 'string' || 'waitMs' in claim) return claim;
      return { taskQueue: engineQueue(context.installId, claim.engine), turn: claim.turn };
    }),
    advanceWorkflow: retryThroughOutages(context, {}, ({ runId, after }, signal) =>
      advanceRun(context, runId, after, signal),
    ),
    recordCancellation: retryThroughOutages(context, {}, ({ runId }) => recordCancellation(context, runId)),
    settleStep: retryThroughOutages(context, {}, ({ runId }, signal) => settleStep(context, runId, signal)),
    finishRun: retryThroughOutages(context, {}, ({ runId, ...observed }) =>
      finishRun(context, runId, observed),
    ),
    publishRun: retryThroughOutages(context, {}, ({ runId }, signal) => publishRun(context, runId, signal)),
  };
}

export function sandboxActivities(context: WorkerContext): SandboxActivities {
  return {
    startSandbox: retryThroughOutages(context, BEFORE_WORK, (ref, signal) =>
      startSandbox(context, turnOf(ref), signal),
    ),
    followSandbox: retryThroughOutages(context, WITH_WORK, async (ref, signal) => {
      const exit = await followSandbox(context, turnOf(ref), signal);
      await requireRoom(context, ref.runId, exit);
      return exit;
    }),
    stopSandbox: retryThroughOutages(context, WITH_WORK, (ref) => sandboxOf(context, turnOf(ref)).stop()),
    collectWork: retryThroughOutages(context, WITH_WORK, (ref, signal) =>
      collectWork(context, turnOf(ref), signal),
    ),
    removeSandbox: retryThroughOutages(context, WITH_WORK, (ref) => sandboxOf(context, turnOf(ref)).remove()),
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
