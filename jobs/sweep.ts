// Saves and removes the sandboxes that a crash, an outage or an operator left behind.
import { installFilter, RUN_LABEL } from '../activities/containers/engine';
import { sandboxOf, type WorkerContext } from '../activities/context';
import { collectWork } from '../activities/sandbox/collect-work';
import { followSandbox } from '../activities/sandbox/follow';
import { removeIfOverDiskShare } from '../activities/sandbox/full-disk';
import { trySalvage } from '../activities/tries';
import { Id } from '../domain/common/shapes';
import { type Failure, RunFault } from '../domain/run/failure';
import { mayBeSavedLater } from '../domain/run/orchestration';
import type { Salvager } from '../operations/runs/sweep';
import { selectRunStates } from '../store/open-runs';
import { backgroundStarter } from './background';
import type { Step } from './repeat';

const SALVAGE_EVERY_MS = 20_000;

export function salvagerOf(context: WorkerContext, signal: AbortSignal): Salvager {
  return {
    salvage: (runId) => trySalvage(context, runId, () => saveAndRemove(context, runId, signal)),
    inBackground: backgroundStarter(context),
  };
}

export function sandboxSweeper(context: WorkerContext, salvager: Salvager): Step {
  /** For each run whose work could not be saved: when that was first tried, and when it is tried next. */
  const unsaved = new Map<string, { since: number; next: number }>();

  const salvageOrGiveUp = async (runId: string): Promise<void> => {
    const since = unsaved.get(runId)?.since ?? Date.now();
    unsaved.set(runId, { since, next: Date.now() + SALVAGE_EVERY_MS });
    if (await salvager.salvage(runId)) unsaved.delete(runId);
    else if (Date.now() - since > context.settings.keep.volumes * 1000) {
      await sandboxOf(context, runId).remove();
    }
  };

  return async () => {
    const runIds = await listSandboxRunIds(context);
    if (runIds.size === 0) return;
    const runs = new Map((await selectRunStates(context.db, [...runIds])).map((run) => [run.id, run]));
    for (const runId of runIds) {
      const run = runs.get(runId);
      if (!run) salvager.inBackground(runId, () => sandboxOf(context, runId).remove());
      else if (run.finishedAt && (unsaved.get(runId)?.next ?? 0) < Date.now()) {
        salvager.inBackground(runId, () => salvageOrGiveUp(runId));
      }
    }
  };
}

async function listSandboxRunIds({ engine }: WorkerContext): Promise<Set<string>> {
  const { docker } = engine;
  const filters = installFilter(engine, RUN_LABEL);
  const [containers, { Volumes }] = await Promise.all([
    docker.listContainers({ all: true, filters }),
    docker.listVolumes({ filters }),
  ]);
  const labelled = [...containers, ...Volumes].map(({ Labels }) => Id.safeParse(Labels[RUN_LABEL]).data);
  return new Set(labelled.filter((id) => id !== undefined));
}

/**
 * Does for a sandbox what its workflow no longer can: stops it, keeps its log and work, and removes it.
 * False if it has to stay, because its work cannot be saved yet.
 */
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
