// Saves and removes the sandboxes that a crash, an outage or an operator left behind.
import { installFilter, turnLabelled, WARM_LABEL } from '../activities/containers/engine';
import { sandboxOf, type WorkerContext } from '../activities/context';
import { collectWork } from '../activities/sandbox/collect-work';
import { followSandbox } from '../activities/sandbox/follow';
import { removeIfOverDiskShare } from '../activities/sandbox/full-disk';
import { trySalvage } from '../activities/tries';
import { Id } from '../domain/common/shapes';
import { type Failure, RunFault } from '../domain/run/failure';
import { mayBeSavedLater } from '../domain/run/orchestration';
import { sandboxId, type Turn } from '../domain/run/turn';
import type { Salvager } from '../operations/runs/sweep';
import { selectRunStates } from '../store/open-runs';
import { selectClaims } from '../store/warm-sandboxes';
import { backgroundStarter } from './background';
import type { Step } from './repeat';

const SALVAGE_EVERY_MS = 20_000;

export function salvagerOf(context: WorkerContext, signal: AbortSignal): Salvager {
  return {
    salvage: (turn) => trySalvage(context, turn.id, () => saveAndRemove(context, turn, signal)),
    inBackground: backgroundStarter(context),
  };
}

export function sandboxSweeper(context: WorkerContext, salvager: Salvager): Step {
  /** For each run whose work could not be saved: when that was first tried, and when it is tried next. */
  const unsaved = new Map<string, { since: number; next: number }>();

  const salvageOrGiveUp = async (turn: Turn): Promise<void> => {
    const runId = turn.id;
    // A run is judged first, and its workflow then removes the sandbox.
    if ((await context.temporal.stateOf(runId)) === 'open') return;
    const since = unsaved.get(runId)?.since ?? Date.now();
    unsaved.set(runId, { since, next: Date.now() + SALVAGE_EVERY_MS });
    if (await salvager.salvage(turn)) unsaved.delete(runId);
    else if (Date.now() - since > context.settings.keep.volumes * 1000) {
      await sandboxOf(context, turn).remove();
    }
  };

  return async () => {
    const turns = await listSandboxes(context);
    if (turns.length === 0) return;
    const states = await selectRunStates(
      context.db,
      turns.map(({ id }) => id),
    );
    const runs = new Map(states.map((run) => [run.id, run]));
    for (const turn of turns) {
      const run = runs.get(turn.id);
      // A run goes on to its next turn only once the work has been saved.
      if (!run || turn.turn < run.turn) {
        salvager.inBackground(turn.id, () => sandboxOf(context, turn).remove());
      } else if (run.finishedAt && (unsaved.get(run.id)?.next ?? 0) < Date.now()) {
        salvager.inBackground(run.id, () => salvageOrGiveUp(turn));
      }
    }
  };
}

async function listSandboxes({ db, engine }: WorkerContext): Promise<Turn[]> {
  const { docker } = engine;
  const filters = installFilter(engine);
  const [containers, { Volumes }] = await Promise.all([
    docker.listContainers({ all: true, filters }),
    docker.listVolumes({ filters }),
  ]);
  const resources = [...containers, ...Volumes];
  const turns = [
    ...resources.map(turnLabelled).filter(({ id }) => Id.safeParse(id).success),
    ...(await selectClaims(
      db,
      resources.flatMap(({ Labels }) => Labels[WARM_LABEL] ?? []),
    )),
  ];
  return [...new Map(turns.map((turn) => [sandboxId(turn), turn])).values()];
}

/**
 * Does for a sandbox what its workflow no longer can: stops it, keeps its log and work, and removes it.
 * False if it has to stay, because its work cannot be saved yet.
 */
async function saveAndRemove(context: WorkerContext, turn: Turn, signal: AbortSignal): Promise<boolean> {
  const sandbox = sandboxOf(context, turn);
  const faultOf = (error: unknown): Failure => {
    if (error instanceof RunFault) return error.failure;
    throw error;
  };
  await sandbox.stop();
  await followSandbox(context, turn, signal).catch(faultOf);
  const lostWork = await collectWork(context, turn, signal).then(() => undefined, faultOf);
  if (lostWork?.code === 'disk_full') return removeIfOverDiskShare(context, turn);
  if (lostWork && mayBeSavedLater(lostWork)) return false;
  await sandbox.remove();
  return true;
}
