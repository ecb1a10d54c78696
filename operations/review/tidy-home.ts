import { removeAbandonedScratch } from '../../integrations/scratch';
import { selectBusyProjects } from '../../store/open-runs';
import { removeOwnerlessMirrors } from '../organisations/purge';
import type { Services } from '../services';
import { removeUnusedMirrors } from '../work/mirror';

/** An API with a home of its own keeps mirrors for reviews there, and no worker would remove them. */
export async function tidyHome(services: Services): Promise<void> {
  const { db, log, settings } = services;
  const { home, keep } = settings;
  try {
    await removeAbandonedScratch(home);
    await removeOwnerlessMirrors(services);
    await removeUnusedMirrors(home, keep.mirrors, await selectBusyProjects(db));
  } catch (err) {
    log.warn({ err }, 'Unused mirrors were not removed');
  }
}
