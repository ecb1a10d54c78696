// The switch for passwords, and who may use one.
import { conflict, Refusal } from '../../domain/common/refusal';
import { type Caller, requireInstallAdmin } from '../../domain/people/session';
import type { SignOnSettings } from '../../domain/sign-on/sign-on';
import type { Db } from '../../store/database';
import { deleteSessionsBegunBy, findSessionById } from '../../store/sessions';
import { findProvider, lockSignOn, updateAllowsPasswords } from '../../store/sign-on';
import { deleteTicketsFor } from '../../store/tickets';
import type { User } from '../../store/users';
import type { Services } from '../services';
import { mustSignOn } from './apply-groups';
import { checkProvider, describeSignOn, readProvider } from './provider';

/** The admin's own session must have begun at the provider, which shows that they can come back. */
export async function turnPasswordsOff(services: Services, caller: Caller): Promise<SignOnSettings> {
  await checkProvider(services, caller);
  await services.db.$transaction(async (tx) => {
    await lockSignOn(tx);
    const { name } = await readProvider(tx);
    const session = caller.sessionId ? await findSessionById(tx, caller.sessionId) : null;
    if (session?.method !== 'provider') {
      throw conflict(`Sign in with ${name} yourself first, so that this cannot lock you out.`);
    }
    await updateAllowsPasswords(tx, false);
    await deleteSessionsBegunBy(tx, 'password');
    await deleteTicketsFor(tx, 'reset');
  });
  return describeSignOn(services, caller);
}

export async function turnPasswordsOn(services: Services, caller: Caller): Promise<SignOnSettings> {
  requireInstallAdmin(caller);
  await updateAllowsPasswords(services.db, true);
  return describeSignOn(services, caller);
}

export async function requirePasswordsOn(db: Db): Promise<void> {
  const provider = await findProvider(db);
  if (provider && !provider.allowsPasswords) {
    throw new Refusal('forbidden', `Passwords are turned off here. Sign in with ${provider.name}.`);
  }
}

export async function requireMayUsePassword(db: Db, user: User): Promise<void> {
  await requirePasswordsOn(db);
  if (await mustSignOn(db, user)) {
    const { name } = await readProvider(db);
    throw new Refusal('forbidden', `You have a role from a group at ${name}, so sign in with ${name}.`);
  }
}
