// Short of disk, a worker gives up early what it can fetch or make again.
import { FILL_LIMIT_SECONDS } from '../activities/containers/parts';
import type { WorkerContext } from '../activities/context';
import { removeUnusedMirrors } from '../operations/work/mirror';
import { selectBusyProjects } from '../store/open-runs';
import { expireUnusedParts } from '../store/parts';
import { removeUnusedImages } from './images';
import { removeUnusedParts } from './parts';
import type { Presence } from './presence';
import { HOUR, MINUTE, SECOND, type Step } from './repeat';

const MIRROR_SECONDS = HOUR / SECOND;
/** A run that is being prepared may have asked for a part this long ago. */
const PART_SECONDS = FILL_LIMIT_SECONDS;
const IMAGE_SECONDS = (24 * HOUR) / SECOND;

export function roomMaker(context: WorkerContext, presence: Presence): Step {
  const { db, gateway, settings } = context;
  let nextAt = 0;

  return async () => {
    const { engine, home } = presence.shortDisks;
    if (!presence.isShortOfDisk || Date.now() < nextAt) return;
    if (home) await removeUnusedMirrors(settings.home, MIRROR_SECONDS, await selectBusyProjects(db));
    if (engine) {
      for (const key of await gateway.listSetups()) await gateway.removeSetup(key);
      await expireUnusedParts(db, settings.engine, PART_SECONDS);
      await removeUnusedParts(context);
      await removeUnusedImages(context, IMAGE_SECONDS);
    }
    nextAt = Date.now() + MINUTE;
  };
}
