import { type Caller, requireInstallAdmin } from '../../domain/people/session';
import { renewSetupCacheIds } from '../../store/setup-cache';
import type { Services } from '../services';

/** No later run gets a result from before this. Each engine's worker then deletes them, as soon as it runs. */
export async function clearSetupCache({ db }: Services, caller: Caller): Promise<void> {
  requireInstallAdmin(caller);
  await renewSetupCacheIds(db);
}
