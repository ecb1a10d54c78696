import type { Db } from '../../store/database';
import { selectLapsedUsers } from '../../store/identities';
import { deleteCredentials } from '../../store/install-admin';

/**
 * Before accounts stop depending on the provider: all of them, or the one with this id. The tokens and the password of
 * someone who has left would otherwise work again.
 */
export async function keepLapsedOut(tx: Db, userId?: string): Promise<void> {
  for (const { id } of await selectLapsedUsers(tx, userId)) await deleteCredentials(tx, id);
}
