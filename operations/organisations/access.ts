import type { Page } from '../../domain/common/page';
import { Refusal } from '../../domain/common/refusal';
import type { AuditedAction } from '../../domain/people/audit';
import type { Organisation } from '../../domain/people/organisation';
import { type Caller, requireAccount } from '../../domain/people/session';
import { type AuditedActor, recordAudit } from '../../store/audit';
import type { Db } from '../../store/database';
import { selectOrganisationIdsOf, selectOrganisationsOf } from '../../store/organisations';
import { readUser } from '../../store/users';
import { readWorkspace } from '../../store/workspaces';
import type { Services } from '../services';

export type AuditedCaller = Caller & { channel: string };

type Author = Pick<AuditedCaller, 'name' | 'channel' | 'tokenName'>;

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

export async function inLogOf(
  { db }: { db: Db },
  caller: AuditedCaller,
  organisationId: string,
): Promise<AuditedActor> {
  return { organisationId, ...(await authorOf(db, caller)) };
}

/** So that a workspace's admins see what an owner has changed in it. */
export async function recordInWorkspace(
  tx: Db,
  caller: AuditedCaller,
  workspaceId: string,
  action: AuditedAction,
): Promise<void> {
  await recordAudit(tx, { workspaceId, ...(await authorOf(tx, caller)) }, action);
}

/** For what the install's admin does to an account. The log of another organisation's workspace must not name it. */
export async function recordAbout(
  db: Db,
  caller: AuditedCaller,
  userId: string,
  action: AuditedAction,
): Promise<void> {
  const theirs = await selectOrganisationIdsOf(db, userId);
  const { organisationId } = await readWorkspace(db, caller.workspaceId);
  if (theirs.length === 0 || theirs.includes(organisationId)) await recordAudit(db, caller, action);
  for (const id of theirs.filter((id) => id !== organisationId)) {
    await recordAudit(db, await inLogOf({ db }, caller, id), action);
  }
}

/** A member's name holds in one workspace only, so beyond it people go by their address. */
async function authorOf(db: Db, { userId, name, channel, tokenName }: AuditedCaller): Promise<Author> {
  return { name: (await readUser(db, userId)).email ?? name, channel, tokenName };
}
