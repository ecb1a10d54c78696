import { engineQueue, type RunRef } from '../domain/run/orchestration';
import type { ContainerExit } from '../domain/sandbox/sandbox';
import type { RunStatus } from '../domain/run/status';
import { recordCancellation } from '../operations/runs/cancel';
import type { RunObservation } from '../operations/runs/finish';
import { publishAndFinish } from '../operations/publishing/publish-task';
import { claimSlot } from '../operations/runs/slots';
import { advanceWorkflow, type Progress } from '../operations/workflows/advance';
import { type Settlement, settleStep } from '../operations/runs/settle';
import { collectWork } from './sandbox/collect-work';
import { sandboxOf, type WorkerContext } from './context';
import { followSandbox } from './sandbox/follow';
import { requireRoom } from './sandbox/full-disk';
import { pusher } from '../operations/publishing/push';
import { workbench } from '../operations/work/merge';
import { persistent } from './persist';
import { startSandbox } from './sandbox/start';

export type { RunObservation };

/** These need no container, so any worker runs them. */
export interface ControlActivities {
  claimSlot: (run: RunRef) => Promise<{ taskQueue: string } | { waitMs: number } | 'queued' | 'finished'>;
  finishRun: (run: RunRef & RunObservation) => Promise<RunStatus | { waitMs: number }>;
  advanceWorkflow: (run: RunRef & { after: number }) => Promise<Progress>;
  recordCancellation: (run: RunRef) => Promise<void>;
  settleStep: (run: RunRef) => Promise<Settlement>;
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
    claimSlot: persistent(context, {}, async ({ runId }) => {
      const claim = await claimSlot(context, runId);
      if (typeof claim === 'string' || 'waitMs' in claim) return claim;
      return { taskQueue: engineQueue(context.installId, claim.engine) };
    }),
    advanceWorkflow: persistent(context, {}, ({ runId, after }, signal) =>
      advanceWorkflow(context, workbench(context, signal), runId, after, signal),
    ),
    recordCancellation: persistent(context, {}, ({ runId }) => recordCancellation(context, runId)),
    settleStep: persistent(context, {}, ({ runId }, signal) =>
      settleStep(context, pusher(context, signal), runId, signal),
    ),
    finishRun: persistent(context, {}, ({ runId, ...observed }, signal) =>
      publishAndFinish(context, pusher(context, signal), runId, observed, signal),
    ),
  };
}

export function sandboxActivities(context: WorkerContext): SandboxActivities {
  return {
    startSandbox: persistent(context, BEFORE_WORK, ({ runId }, signal) =>
      startSandbox(context, runId, signal),
    ),
    followSandbox: persistent(context, WITH_WORK, async ({ runId }, signal) => {
      const exit = await followSandbox(context, runId, signal);
      await requireRoom(context, runId, exit);
      return exit;
    }),
    stopSandbox: persistent(context, WITH_WORK, ({ runId }) => sandboxOf(context, runId).stop()),
    collectWork: persistent(context, WITH_WORK, ({ runId }, signal) => collectWork(context, runId, signal)),
    removeSandbox: persistent(context, WITH_WORK, ({ runId }) => sandboxOf(context, runId).remove()),
  };
}
