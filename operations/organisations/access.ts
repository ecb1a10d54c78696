import type { Page } from '../../domain/common/page';
import { Refusal } from '../../domain/common/refusal';
import type { Organisation } from '../../domain/people/organisation';
import { type Caller, requireAccount } from '../../domain/people/session';
import type { AuditedActor } from '../../store/audit';
import { selectOrganisationsOf } from '../../store/organisations';
import { readUser } from '../../store/users';
import { readWorkspace } from '../../store/workspaces';
import type { Services } from '../services';

/** An API token sees only the organisation of its own workspace, and owns none. */
export async function listOrganisations({ db }: Services, caller: Caller): Promise<Page<Organisation>> {
  const all = await selectOrganisationsOf(db, caller.userId, caller.isInstallAdmin);
  if (caller.ownsAccount) return { items: all, nextCursor: null };
  const { organisationId } = await readWorkspace(db, caller.workspaceId);
  const own = all.filter(({ id }) => id === organisationId);
  return { items: own.map((each) => ({ ...each, isOwner: false })), nextCursor: null };
}

/** To someone who has no part in it, an organisation looks like one that does not exist. */
export async function readOrganisation(
  services: Services,
  caller: Caller,
  id: string,
): Promise<Organisation> {
  const found = (await listOrganisations(services, caller)).items.find((each) => each.id === id);
  if (!found) throw new Refusal('not_found', `You belong to no organisation ${id}.`);
  return found;
}

export async function requireOwner(services: Services, caller: Caller, id: string): Promise<void> {
  const { name, isOwner } = await readOrganisation(services, caller, id);
  requireAccount(caller);
  if (!isOwner) throw new Refusal('forbidden', `Only an owner of the organisation ${name} may do this.`);
}

/** A member's name holds in one workspace only, so an organisation's log names people by their address. */
export async function inLogOf(
  { db }: Services,
  { userId, name, channel, tokenName }: Caller & { channel: string },
  organisationId: string,
): Promise<AuditedActor> {
  return { organisationId, name: (await readUser(db, userId)).email ?? name, channel, tokenName };
}
