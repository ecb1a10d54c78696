// Finishes what a crash, an outage or an operator left undone.
import { Id } from '../domain/common/shapes';
import { type Failure, RunFault } from '../domain/run/failure';
import { mayBeSavedLater } from '../domain/run/orchestration';
import { removeAbandonedScratch } from '../integrations/scratch';
import { lostEngineWatch } from '../operations/health/engines';
import { postReports } from '../operations/issues/post-reports';
import { runSweeper, type Salvager } from '../operations/runs/sweep';
import { selectRunStates } from '../store/open-runs';
import { collectWork } from '../activities/sandbox/collect-work';
import { installFilter, RUN_LABEL } from '../activities/containers/engine';
import { sandboxOf, type WorkerContext } from '../activities/context';
import { followSandbox } from '../activities/sandbox/follow';
import { removeIfOverDiskShare } from '../activities/sandbox/full-disk';
import { backgroundJobs, type Duties } from './repeat';
import { trySalvage } from '../activities/tries';

const SALVAGE_EVERY_MS = 20_000;

export function sweepDuties(context: WorkerContext, signal: AbortSignal): Duties {
  const postponed: Postponed = new Map();
  const salvager: Salvager = {
    salvage: (runId) => salvage(context, runId, signal),
    inBackground: backgroundJobs(context.log),
  };
  return {
    lostEngines: lostEngineWatch(context),
    runs: runSweeper(context, salvager),
    sandboxes: () => removeOrphans(context, postponed, salvager),
    reports: () => postReports(context),
    scratch: () => removeAbandonedScratch(context.settings.home),
  };
}

/** When each sandbox whose work could not be saved was first tried, and is tried next. */
type Postponed = Map<string, { since: number; next: number }>;

async function removeOrphans(
  context: WorkerContext,
  postponed: Postponed,
  salvager: Salvager,
): Promise<void> {
  const { docker } = context.engine;
  const filters = installFilter(context.engine, RUN_LABEL);
  const [containers, { Volumes }] = await Promise.all([
    docker.listContainers({ all: true, filters }),
    docker.listVolumes({ filters }),
  ]);
  const labelled = [...containers, ...Volumes].map(({ Labels }) => Id.safeParse(Labels[RUN_LABEL]).data);
  const runIds = new Set(labelled.filter((id) => id !== undefined));
  if (runIds.size === 0) return;

  const runs = new Map((await selectRunStates(context.db, [...runIds])).map((run) => [run.id, run]));
  for (const runId of runIds) {
    const run = runs.get(runId);
    if (!run) salvager.inBackground(runId, () => sandboxOf(context, runId).remove());
    else if (run.finishedAt && (postponed.get(runId)?.next ?? 0) < Date.now()) {
      salvager.inBackground(runId, async () => {
        const since = postponed.get(runId)?.since ?? Date.now();
        postponed.set(runId, { since, next: Date.now() + SALVAGE_EVERY_MS });
        if (await salvager.salvage(runId)) postponed.delete(runId);
        else if (Date.now() - since > context.settings.keep.volumes * 1000) {
          await sandboxOf(context, runId).remove();
        }
      });
    }
  }
}

/**
 * Does for a sandbox what its workflow no longer can: stops it, keeps its log and work, and removes it.
 * False if it has to stay, because its work cannot be saved yet.
 */
function salvage(context: WorkerContext, runId: string, signal: AbortSignal): Promise<boolean> {
  return trySalvage(context, runId, () => saveAndRemove(context, runId, signal));
}

async function saveAndRemove(context: WorkerContext, runId: string, signal: AbortSignal): Promise<boolean> {
  const sandbox = sandboxOf(context, runId);
  const faultOf = (error: unknown): Failure => {
    if (error instanceof RunFault) return error.failure;
    throw error;
  };
  await sandbox.stop();
  await followSandbox(context, runId, signal).catch(faultOf);
  const lostWork = await collectWork(context, runId, signal).then(() => undefined, faultOf);
  if (lostWork?.code === 'disk_full') return removeIfOverDiskShare(context, runId);
  if (lostWork && mayBeSavedLater(lostWork)) return false;
  await sandbox.remove();
  return true;
}
