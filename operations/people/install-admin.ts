import { conflict, invalid, notFound } from '../../domain/common/refusal';
import type { Member, Workspace } from '../../domain/people/people';
import { type Caller, requireInstallAdmin } from '../../domain/people/session';
import { recordAudit } from '../../store/audit';
import type { Database, Db } from '../../store/database';
import { setInstallAdmin, shutOut } from '../../store/install-admin';
import { selectMembers, updateRole } from '../../store/members';
import { insertOwner, lockOrganisations, selectOrganisationsOf } from '../../store/organisations';
import { findInstallAdmin, findUser, readUser } from '../../store/users';
import { selectWorkspacesOf } from '../../store/workspaces';
import type { Services } from '../services';

/** The former admin keeps their roles, their organisations and their tokens. */
export async function replaceInstallAdmin({ db }: Services, caller: Caller, userId: string): Promise<Member> {
  requireInstallAdmin(caller);
  return db.$transaction(async (tx) => {
    await lockOrganisations(tx);
    requireInstallAdmin({ ...caller, isInstallAdmin: (await readUser(tx, caller.userId)).isInstallAdmin });
    const member = (await selectMembers(tx, caller)).find(({ id }) => id === userId.toLowerCase());
    if (!member) throw notFound('member', userId);
    if (member.isInstallAdmin) throw conflict(`${member.name} is the install's admin already.`);
    await setInstallAdmin(tx, userId);
    return { ...member, isInstallAdmin: true };
  });
}

/**
 * For whoever has the database, once the install's admin has left. That person is shut out. Where both are members, the
 * successor becomes an admin or an owner too, and so can remove them.
 */
export function recoverInstallAdmin(db: Database, email: string): Promise<void> {
  return db.$transaction(async (tx) => {
    await lockOrganisations(tx);
    const successor = await findUser(tx, email);
    const workspaces = successor ? await selectWorkspacesOf(tx, successor.id) : [];
    if (!successor || workspaces.length === 0)
      throw invalid('email', 'belongs to no member of any workspace');
    if (successor.isInstallAdmin) throw conflict(`${email} is the install's admin already.`);

    const { id: userId } = successor;
    const former = await findInstallAdmin(tx);
    await setInstallAdmin(tx, userId);
    if (former) await takeOver(tx, former.id, userId, workspaces);
    const entry = { action: "Replace the install's admin", subject: { id: userId, name: email } };
    for (const { id: workspaceId } of workspaces) {
      await recordAudit(tx, { workspaceId, name: 'the server', channel: 'cli' }, entry);
    }
  });
}

async function takeOver(tx: Db, formerId: string, userId: string, workspaces: Workspace[]): Promise<void> {
  await shutOut(tx, formerId);
  for (const { id: workspaceId, role } of await selectWorkspacesOf(tx, formerId)) {
    if (role === 'admin' && workspaces.some(({ id }) => id === workspaceId)) {
      await updateRole(tx, { workspaceId, userId }, 'admin');
    }
  }
  for (const { id, isOwner } of await selectOrganisationsOf(tx, formerId, false)) {
    if (isOwner && workspaces.some(({ organisationId }) => organisationId === id))
      await insertOwner(tx, id, userId);
  }
}
