import { engineQueue, type RunRef } from '../domain/run/orchestration';
import type { RunStatus } from '../domain/run/status';
import type { ContainerExit } from '../domain/sandbox/sandbox';
import { publishRun } from '../operations/publishing/publish-run';
import { recordCancellation } from '../operations/runs/cancel';
import { finishRun } from '../operations/runs/finish';
import { type NextStep, settleStep } from '../operations/runs/settle';
import { claimSlot } from '../operations/runs/slots';
import type { RunObservation } from '../operations/runs/types/type';
import { type Firing, recordFiring, settleFiring } from '../operations/triggers/fire-schedule';
import { advanceWorkflow, type Progress } from '../operations/workflows/advance';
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
  claimSlot: (run: RunRef) => Promise<{ taskQueue: string } | { waitMs: number } | 'queued' | 'finished'>;
  finishRun: (run: RunRef & RunObservation) => Promise<RunStatus | 'publish'>;
  publishRun: (run: RunRef) => Promise<NextStep>;
  advanceWorkflow: (run: RunRef & { after: number }) => Promise<Progress>;
  recordCancellation: (run: RunRef) => Promise<void>;
  settleStep: (run: RunRef) => Promise<NextStep>;
}

/** These run on the task queue of the engine that has the run's container. */
export interface SandboxActivities {
  startSandbox: (run: RunRef) => Promise<void>;
  followSandbox: (run: RunRef) => Promise<ContainerExit>;
  stopSandbox: (run: RunRef) => Promise<void>;
  collectWork: (run: RunRef) => Promise<void>;
  removeSandbox: (run: RunRef) => Promise<void>;
}

/** A run that has done nothing yet should fail soon. One with work to lose waits out a restart of the engine. */
const BEFORE_WORK = { dockerSeconds: 3 };
const WITH_WORK = { dockerSeconds: 20 };

export function controlActivities(context: WorkerContext): ControlActivities {
  return {
    claimSlot: retryThroughOutages(context, {}, async ({ runId }) => {
      const claim = await claimSlot(context, runId);
      if (typeof claim === 'string' || 'waitMs' in claim) return claim;
      return { taskQueue: engineQueue(context.installId, claim.engine) };
    }),
    advanceWorkflow: retryThroughOutages(context, {}, ({ runId, after }, signal) =>
      advanceWorkflow(context, runId, after, signal),
    ),
    recordCancellation: retryThroughOutages(context, {}, ({ runId }) => recordCancellation(context, runId)),
    settleStep: retryThroughOutages(context, {}, ({ runId }) => settleStep(context, runId)),
    finishRun: retryThroughOutages(context, {}, ({ runId, ...observed }) =>
      finishRun(context, runId, observed),
    ),
    publishRun: retryThroughOutages(context, {}, ({ runId }, signal) => publishRun(context, runId, signal)),
  };
}

export function sandboxActivities(context: WorkerContext): SandboxActivities {
  return {
    startSandbox: retryThroughOutages(context, BEFORE_WORK, ({ runId }, signal) =>
      startSandbox(context, runId, signal),
    ),
    followSandbox: retryThroughOutages(context, WITH_WORK, async ({ runId }, signal) => {
      const exit = await followSandbox(context, runId, signal);
      await requireRoom(context, runId, exit);
      return exit;
    }),
    stopSandbox: retryThroughOutages(context, WITH_WORK, ({ runId }) => sandboxOf(context, runId).stop()),
    collectWork: retryThroughOutages(context, WITH_WORK, ({ runId }, signal) =>
      collectWork(context, runId, signal),
    ),
    removeSandbox: retryThroughOutages(context, WITH_WORK, ({ runId }) => sandboxOf(context, runId).remove()),
  };
}

export function triggerActivities(context: WorkerContext): TriggerActivities {
  return {
    recordFiring: (firing) => recordFiring(context, firing),
    settleFiring: (deliveryId) => settleFiring(context, deliveryId),
  };
}
