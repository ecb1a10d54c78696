import type { Page } from '../../domain/common/page';
import { invalid, Refusal } from '../../domain/common/refusal';
import type { OrganisationWorkspace } from '../../domain/people/organisation';
import type { Workspace } from '../../domain/people/people';
import { type Caller, requireAccount } from '../../domain/people/session';
import type { Db } from '../../store/database';
import { lockOrganisations } from '../../store/organisations';
import {
  findWorkspaceId,
  insertWorkspace,
  readWorkspace,
  selectWorkspacesIn,
  updateWorkspaceName,
} from '../../store/workspaces';
import { audited } from '../people/audit';
import type { Services } from '../services';
import { type AuditedCaller, inLogOf, recordInWorkspace, requireOwner } from './access';

export async function listWorkspacesIn({ db }: Services, id: string): Promise<Page<OrganisationWorkspace>> {
  return { items: await selectWorkspacesIn(db, id), nextCursor: null };
}

/** In the organisation of the caller's workspace. Its owners see that in their log, since it uses what they share. */
export async function createWorkspaceHere(
  services: Services,
  caller: AuditedCaller,
  name: string,
): Promise<Workspace> {
  requireAccount(caller);
  const { organisationId } = await readWorkspace(services.db, caller.workspaceId);
  if (!caller.isInstallAdmin) await requireOwner(services, caller, organisationId);
  const author = await inLogOf(services, caller, organisationId);
  return audited(services, author, { action: 'Create a workspace' }, () =>
    createWorkspace(services, caller, organisationId, name),
  );
}

export function createWorkspace(
  { db }: Services,
  caller: Caller,
  organisationId: string,
  name: string,
): Promise<Workspace> {
  return db.$transaction(async (tx) => {
    await reserveName(tx, name);
    return insertWorkspace(tx, { name, organisationId }, caller);
  });
}

export function renameWorkspace(
  { db }: Services,
  caller: AuditedCaller,
  organisationId: string,
  { id, name }: { id: string; name: string },
): Promise<OrganisationWorkspace> {
  return db.$transaction(async (tx) => {
    const workspace = await lockWorkspaceIn(tx, organisationId, id);
    if ((await findWorkspaceId(tx, name)) !== id) await reserveName(tx, name);
    await updateWorkspaceName(tx, id, name);
    await recordInWorkspace(tx, caller, id, { action: 'Rename a workspace', subject: { id, name } });
    return { ...workspace, name };
  });
}

/** No other workspace can take the name until the transaction ends. */
export async function reserveName(tx: Db, name: string, field = 'name'): Promise<void> {
  await lockOrganisations(tx);
  if (await findWorkspaceId(tx, name)) {
    const message = `There is already a workspace named ${name}, or one that had that name.`;
    throw new Refusal('conflict', message, [{ field, message: 'is taken' }]);
  }
}

/** It cannot be deleted until the transaction ends. `field` is where a body names it. */
export async function lockWorkspaceIn(
  tx: Db,
  organisationId: string,
  id: string,
  field?: string,
): Promise<OrganisationWorkspace> {
  await lockOrganisations(tx);
  const workspace = (await selectWorkspacesIn(tx, organisationId)).find(
    (each) => each.id === id.toLowerCase(),
  );
  if (workspace) return workspace;
  throw field
    ? invalid(field, 'is no workspace of this organisation')
    : new Refusal('not_found', `There is no workspace ${id} in this organisation.`);
}
