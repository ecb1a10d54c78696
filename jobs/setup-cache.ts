import type { WorkerContext } from '../activities/context';
import { currentEditions } from '../activities/preparation/setup-cache';
import type { Duties } from './repeat';

export function setupCacheDuties(context: WorkerContext): Duties {
  return { setupCache: () => removeOutdatedSetups(context) };
}

async function removeOutdatedSetups(context: WorkerContext): Promise<void> {
  const { gateway } = context;
  // Listed first, so that none is newer than the editions. The engine's checks tell of a gateway that is down.
  const keys = await gateway.listSetups().catch(() => []);
  if (keys.length === 0) return;
  const editions = await currentEditions(context);
  for (const key of keys) {
    if (!editions.some((edition) => key.startsWith(edition))) await gateway.removeSetup(key);
  }
}
