import type { WorkerContext } from '../activities/context';
import { currentEditions } from '../activities/preparation/setup-cache';

export async function removeOutdatedSetups(context: WorkerContext): Promise<void> {
  const { gateway } = context;
  // Listed before the editions are read, or a setup that is cached in between would look outdated.
  // An error is left to the engine's checks, which report a gateway that is down.
  const keys = await gateway.listSetups().catch(() => []);
  if (keys.length === 0) return;
  const editions = await currentEditions(context);
  for (const key of keys) {
    if (!editions.some((edition) => key.startsWith(edition))) await gateway.removeSetup(key);
  }
}
