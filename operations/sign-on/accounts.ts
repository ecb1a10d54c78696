// The install's admin sees whose account is linked, and mends the links.
import type { Page } from '../../domain/common/page';
import { conflict, Refusal } from '../../domain/common/refusal';
import { type Caller, linkTo, requireInstallAdmin } from '../../domain/people/session';
import type { SignOnAccount, SignOnLink } from '../../domain/sign-on/sign-on';
import type { Db } from '../../store/database';
import { selectSignOnAccounts, UNLINKED, updateIdentity } from '../../store/identities';
import { deleteSessionsBegunBy } from '../../store/sessions';
import { findProvider, lockSignOn } from '../../store/sign-on';
import { deleteTicketsOf, insertTicket } from '../../store/tickets';
import { type AuditedCaller, recordAbout } from '../organisations/access';
import type { Services } from '../services';
import { announceAll, applyGroups } from './apply-groups';
import { keepLapsedOut } from './lapsed';
import { readProvider } from './provider';

export async function listSignOnAccounts({ db }: Services, caller: Caller): Promise<Page<SignOnAccount>> {
  requireInstallAdmin(caller);
  return { items: await selectSignOnAccounts(db, (await findProvider(db))?.issuer), nextCursor: null };
}

/** For someone who cannot prove that an account is theirs, or whose subject at the provider has changed. */
export async function offerLink(
  { db, settings }: Services,
  caller: AuditedCaller,
  id: string,
): Promise<SignOnLink> {
  requireInstallAdmin(caller);
  const { name } = await readAccount(db, id);
  await readProvider(db);
  await recordAbout(db, caller, id, { action: 'Make a link to single sign-on', subject: { id, name } });
  await deleteTicketsOf(db, id, 'link');
  const { secret, stored } = await insertTicket(db, 'link', id);
  const link = linkTo(settings.publicUrl, 'link', secret);
  return { id, name, link, expiresAt: stored.expiresAt.toISOString() };
}

/** Also ends the account's sessions that began at the provider, and takes back what its groups gave. */
export async function unlinkAccount(services: Services, caller: AuditedCaller, id: string): Promise<void> {
  requireInstallAdmin(caller);
  const account = await readAccount(services.db, id);
  const changed = await services.db.$transaction(async (tx) => {
    await lockSignOn(tx);
    if (id === caller.userId && !(await readProvider(tx)).allowsPasswords) {
      throw conflict('Turn passwords on before you unlink your own account, or you could not sign in.');
    }
    await recordAbout(tx, caller, id, { action: 'Unlink an account from single sign-on', subject: account });
    await deleteSessionsBegunBy(tx, 'provider', id);
    await deleteTicketsOf(tx, id, 'link');
    await keepLapsedOut(tx, id);
    return applyGroups(tx, await updateIdentity(tx, id, UNLINKED));
  });
  await announceAll(services, changed);
}

async function readAccount(db: Db, id: string): Promise<SignOnAccount> {
  const [account] = await selectSignOnAccounts(db, undefined, id);
  if (!account) throw new Refusal('not_found', `There is no account ${id}.`);
  return account;
}
