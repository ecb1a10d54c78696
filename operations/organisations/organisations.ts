import { conflict } from '../../domain/common/refusal';
import type { NewOrganisation, Organisation, OrganisationInput } from '../../domain/people/organisation';
import { type NewInvitation, suggestName } from '../../domain/people/people';
import { requireInstallAdmin } from '../../domain/people/session';
import { freeName } from '../../domain/sign-on/roles';
import { recordAudit } from '../../store/audit';
import type { Db } from '../../store/database';
import { selectInvitations } from '../../store/invitations';
import { selectNameHolders, upsertMember } from '../../store/members';
import {
  insertOrganisation,
  insertOwner,
  lockOrganisations,
  updateOrganisationName,
} from '../../store/organisations';
import { findUser } from '../../store/users';
import { insertEmptyWorkspace, selectWorkspacesIn } from '../../store/workspaces';
import { offerMembership } from '../people/invitations';
import { announceChange } from '../runs/follow-changes';
import type { Services } from '../services';
import { type AuditedCaller, inLogOf, readOrganisation } from './access';
import { reserveName } from './workspaces';

export async function createOrganisation(
  services: Services,
  caller: AuditedCaller,
  { name, workspace, email }: OrganisationInput,
): Promise<NewOrganisation> {
  requireInstallAdmin(caller);
  const { userId } = caller;
  return services.db.$transaction(async (tx) => {
    await reserveName(tx, workspace, 'workspace');
    const id = await insertOrganisation(tx, name);
    const { id: workspaceId } = await insertEmptyWorkspace(tx, { name: workspace, organisationId: id });
    const entry = { action: 'Create an organisation', subject: { id, name } };
    await recordAudit(tx, await inLogOf({ db: tx }, caller, id), entry);

    if (email && (await findUser(tx, email))?.id !== userId) {
      const invitation = await offerOwnership(services, tx, caller, id, email);
      return { id, name, isOwner: false, workspaceId, invitation };
    }
    await upsertMember(tx, { workspaceId, userId, name: caller.name, role: 'admin' });
    await insertOwner(tx, id, userId);
    return { id, name, isOwner: true, workspaceId, invitation: null };
  });
}

/** For an organisation whose first link was lost, or whose owners have left. */
export async function inviteOwner(
  services: Services,
  caller: AuditedCaller,
  id: string,
  email: string,
): Promise<NewInvitation> {
  await readOrganisation(services, caller, id);
  requireInstallAdmin(caller);
  return services.db.$transaction((tx) => offerOwnership(services, tx, caller, id, email));
}

export async function renameOrganisation({ db }: Services, id: string, name: string): Promise<Organisation> {
  await updateOrganisationName(db, id, name);
  return { id, name, isOwner: true };
}

export async function announceToOrganisation(services: Services, id: string): Promise<void> {
  for (const { id: workspaceId } of await selectWorkspacesIn(services.db, id)) {
    await announceChange(services, { workspaceId });
  }
}

/** By a link even if the address has an account: addresses are not verified, so anybody may have made that one. */
async function offerOwnership(
  services: Services,
  tx: Db,
  caller: AuditedCaller,
  organisationId: string,
  email: string,
): Promise<NewInvitation> {
  await lockOrganisations(tx);
  const [oldest] = await selectWorkspacesIn(tx, organisationId);
  if (!oldest) throw conflict('The organisation has no workspace.');
  const author = { workspaceId: oldest.id, userId: caller.userId, invitedAs: 'install_admin' as const };
  const name = await nameIn(tx, oldest.id, email);
  const invitation = await offerMembership(services, tx, author, { email, name, role: 'admin' });
  const entry = { action: 'Invite an owner', subject: invitation, details: { email } };
  await recordAudit(tx, await inLogOf({ db: tx }, caller, organisationId), entry);
  return invitation;
}

/** The install's admin cannot see which names are taken, and so is not asked for one. */
async function nameIn(tx: Db, workspaceId: string, email: string): Promise<string> {
  const user = await findUser(tx, email);
  const holders = await selectNameHolders(tx, { workspaceId });
  const own = holders.find(({ userId }) => userId === user?.id);
  if (own) return own.name;
  const invited = (await selectInvitations(tx, { workspaceId })).filter((each) => each.email !== email);
  const taken = new Set([...holders, ...invited].map(({ name }) => name));
  return freeName(suggestName(email) || 'owner', taken);
}
