import { pruneRuns } from '../operations/runs/retention';
import { whileLeading } from '../store/leader';
import { selectBusyProjects } from '../store/open-runs';
import type { WorkerContext } from '../activities/context';
import { removeUnusedMirrors } from '../operations/work/mirror';
import type { Duties } from './repeat';

const HOUR_SECONDS = 3600;

export function retentionDuties(context: WorkerContext, signal: AbortSignal): Duties {
  const { keep, home, databaseUrl = '' } = context.settings;
  const pauseMs = Math.min(HOUR_SECONDS, ...Object.values(keep).filter(Boolean)) * 1000;
  const nowAndThen = (duty: () => Promise<void>): (() => Promise<void>) => {
    let dueAt = 0;
    return async () => {
      if (Date.now() < dueAt) return;
      await duty();
      dueAt = Date.now() + pauseMs;
    };
  };
  return {
    oldRuns: nowAndThen(() =>
      whileLeading(databaseUrl, 'retention', signal, (leading) => pruneRuns(context, leading)),
    ),
    oldMirrors: nowAndThen(async () =>
      removeUnusedMirrors(home, keep.mirrors, await selectBusyProjects(context.db)),
    ),
    oldRuntimes: nowAndThen(() => context.gateway.removeOldRuntimes(keep.volumes)),
  };
}
