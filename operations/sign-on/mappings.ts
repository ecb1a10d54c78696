import type { Page } from '../../domain/common/page';
import { invalid, Refusal } from '../../domain/common/refusal';
import { type Caller, requireInstallAdmin } from '../../domain/people/session';
import type { GroupMapping, GroupMappingInput } from '../../domain/sign-on/sign-on';
import { recordAudit } from '../../store/audit';
import type { Db } from '../../store/database';
import { deleteMappings, type MappingTarget, selectMappings, upsertMapping } from '../../store/groups';
import { lockSignOn } from '../../store/sign-on';
import { findWorkspaceId } from '../../store/workspaces';
import { type AuditedCaller, inLogOf, readOrganisation, recordInWorkspace } from '../organisations/access';
import type { Services } from '../services';
import { announceAll, applyToEveryoneIn } from './apply-groups';
import { readProvider } from './provider';

export async function listMappings({ db }: Services, caller: Caller): Promise<Page<GroupMapping>> {
  requireInstallAdmin(caller);
  return { items: await selectMappings(db), nextCursor: null };
}

export async function mapGroup(
  services: Services,
  caller: AuditedCaller,
  input: GroupMappingInput,
): Promise<GroupMapping> {
  requireInstallAdmin(caller);
  const target = await targetOf(services, caller, input);
  return changeMapping(services, caller, 'Map a group', async (tx) => {
    await readProvider(tx);
    return upsertMapping(tx, input.group, target);
  });
}

export async function unmapGroup(services: Services, caller: AuditedCaller, id: string): Promise<void> {
  requireInstallAdmin(caller);
  await changeMapping(services, caller, 'Unmap a group', async (tx) => {
    const mapping = (await selectMappings(tx)).find((each) => each.id === id);
    if (!mapping) throw new Refusal('not_found', `There is no mapping ${id} of a group.`);
    await deleteMappings(tx, id);
    return mapping;
  });
}

/** It is recorded in the log of the workspace or the organisation that it is about. */
async function changeMapping(
  services: Services,
  caller: AuditedCaller,
  action: string,
  change: (tx: Db) => Promise<GroupMapping>,
): Promise<GroupMapping> {
  const { mapping, changed } = await services.db.$transaction(async (tx) => {
    await lockSignOn(tx);
    const mapping = await change(tx);
    const { id, group, role, target } = mapping;
    const entry = { action, subject: { id, name: group }, details: { role } };
    if (role === 'owner') await recordAudit(tx, await inLogOf({ db: tx }, caller, target.id), entry);
    else await recordInWorkspace(tx, caller, target.id, entry);
    return { mapping, changed: await applyToEveryoneIn(tx, [group]) };
  });
  await announceAll(services, changed);
  return mapping;
}

async function targetOf(
  services: Services,
  caller: Caller,
  { workspace, role, organisationId }: GroupMappingInput,
): Promise<MappingTarget> {
  if (organisationId) {
    if (workspace ?? role) throw invalid('organisationId', 'cannot go with a workspace or a role');
    return { organisationId: (await readOrganisation(services, caller, organisationId)).id };
  }
  if (!workspace) throw invalid('workspace', 'is required, unless the group owns an organisation');
  const workspaceId = await findWorkspaceId(services.db, workspace);
  if (!workspaceId) throw invalid('workspace', 'names no workspace');
  return { workspaceId, role: role ?? 'member' };
}
