import { conflict, invalid } from '../domain/common/refusal';
import type { Workspace } from '../domain/people/people';
import { recordAudit } from './audit';
import type { Database, Db } from './database';
import { setInstallAdmin, shutOut } from './install-admin';
import { updateRole } from './members';
import { insertOwner, lockOrganisations, selectOrganisationsOf } from './organisations';
import { findInstallAdmin, findUser } from './users';
import { selectWorkspacesOf } from './workspaces';

/**
 * For whoever has the database, once the install's admin has left. That person is shut out. Where both are members, the
 * successor becomes an admin or an owner too, and so can remove them.
 */
export function recoverInstallAdmin(db: Database, email: string): Promise<void> {
  return db.$transaction(async (tx) => {
    await lockOrganisations(tx);
    const successor = await findUser(tx, email);
    const workspaces = successor ? await selectWorkspacesOf(tx, successor.id) : [];
    if (!successor || workspaces.length === 0) {
      throw invalid('email', 'belongs to no member of any workspace');
    }
    if (successor.isInstallAdmin) throw conflict(`${email} is the install's admin already.`);

    const { id: userId } = successor;
    const former = await findInstallAdmin(tx);
    await setInstallAdmin(tx, userId);
    if (former) await takeOver(tx, former.id, userId, workspaces);
    const entry = { action: "Replace the install's admin", subject: { id: userId, name: email } };
    const logs = [
      ...workspaces.map(({ id }) => ({ workspaceId: id })),
      ...(await selectOrganisationsOf(tx, userId, false)).map(({ id }) => ({ organisationId: id })),
    ];
    for (const log of logs) await recordAudit(tx, { ...log, name: 'the server', channel: 'cli' }, entry);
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
    if (isOwner && workspaces.some(({ organisationId }) => organisationId === id)) {
      await insertOwner(tx, id, userId);
    }
  }
}
