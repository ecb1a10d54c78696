import { type Caller, requireInstallAdmin } from '../../domain/people/session';
import { renewSetupCacheIds } from '../../store/setup-cache';
import type { Services } from '../services';

/** Later runs ignore the cached results at once. Each engine's worker deletes them in the background. */
export async function clearSetupCache({ db }: Services, caller: Caller): Promise<void> {
  requireInstallAdmin(caller);
  await renewSetupCacheIds(db);
}
