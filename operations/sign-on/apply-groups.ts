// Brings a user's roles in line with their groups. What an admin gave by hand stays.
import type { Role } from '../../domain/common/shapes';
import { mayAct } from '../../domain/people/people';
import type { Person } from '../../domain/sign-on/claims';
import { freeName, type Standing, standingWith } from '../../domain/sign-on/roles';
import type { GroupMapping } from '../../domain/sign-on/sign-on';
import { recordAudit } from '../../store/audit';
import type { Db } from '../../store/database';
import {
  deleteGroupOwner,
  hasAnythingFromGroups,
  insertGroupOwner,
  selectMappings,
  selectMemberships,
  selectOwnerships,
  updateStanding,
} from '../../store/groups';
import { selectUsersInGroups } from '../../store/identities';
import { selectInvitations } from '../../store/invitations';
import { lockMembers, markRemoved, selectNameHolders, upsertMember } from '../../store/members';
import { deleteSessionsBegunBy } from '../../store/sessions';
import { findProvider } from '../../store/sign-on';
import type { User } from '../../store/users';
import { readWorkspace, selectWorkspacesOf } from '../../store/workspaces';
import { announceChange } from '../runs/follow-changes';
import type { Services } from '../services';

const CHANNEL = 'sign-on';
const LAST_WORKSPACE: Standing = { role: 'viewer', isFromGroup: false, roleByHand: null };

/** Returns the workspaces whose members have changed. `person` is given at a sign-on, when the groups are fresh. */
export async function applyGroups(tx: Db, user: User, person?: Person): Promise<string[]> {
  const mappings = await mappingsOf(tx, user);
  const memberships = await selectMemberships(tx, user.id);
  const name = memberships[0]?.name ?? person?.name ?? 'user';

  // Workspaces that are gained come first, so that the last one is known when it is lost.
  const workspaceIds = new Set([
    ...mappings.filter(({ role }) => role !== 'owner').map(({ target }) => target.id),
    ...memberships.filter((each) => each.isFromGroup && !each.removedAt).map((each) => each.workspaceId),
  ]);
  // Old groups must not bring back someone who was removed since.
  for (const { workspaceId, removedAt } of memberships) {
    if (removedAt && !person) workspaceIds.delete(workspaceId);
  }
  const changed = [];
  for (const workspaceId of workspaceIds) {
    const here = mappings.filter(({ target }) => target.id === workspaceId);
    if (await applyInWorkspace(tx, user, workspaceId, here, name)) changed.push(workspaceId);
  }
  await applyOwnerships(tx, user, mappings, user.email ?? name);
  if (await mustSignOn(tx, user)) await deleteSessionsBegunBy(tx, 'password', user.id);
  return changed;
}

/** After a change of what these groups give. It goes by each person's groups at their last sign-on. */
export async function applyToEveryoneIn(tx: Db, groups: string[]): Promise<string[]> {
  const changed = [];
  for (const user of await selectUsersInGroups(tx, groups)) changed.push(...(await applyGroups(tx, user)));
  return changed;
}

/** Groups are read at a sign-on, so with a password someone could keep what a group gave after leaving it. */
export async function mustSignOn(db: Db, { id, isInstallAdmin }: User): Promise<boolean> {
  return !isInstallAdmin && (await hasAnythingFromGroups(db, id));
}

export async function announceAll(services: Services, workspaceIds: string[]): Promise<void> {
  for (const workspaceId of new Set(workspaceIds)) await announceChange(services, { workspaceId });
}

/** A former issuer's group keeps what it gave, and gives no more: the present one may mean other people by its name. */
async function mappingsOf(tx: Db, { id, issuer, groups }: User): Promise<GroupMapping[]> {
  const mappings = await selectMappings(tx, groups);
  if (issuer === (await findProvider(tx))?.issuer) return mappings;
  const memberships = await selectMemberships(tx, id);
  const ownerships = await selectOwnerships(tx, id);
  return mappings.filter(({ role, target }) =>
    role === 'owner'
      ? ownerships.some((each) => each.organisationId === target.id)
      : memberships.some((each) => each.workspaceId === target.id && mayAct(each.role, role)),
  );
}

/** Returns whether the user's role has changed. */
async function applyInWorkspace(
  tx: Db,
  user: User,
  workspaceId: string,
  mappings: GroupMapping[],
  wantedName: string,
): Promise<boolean> {
  const membership = { workspaceId, userId: user.id };
  await lockMembers(tx, membership);
  const own = (await selectMemberships(tx, user.id)).find((each) => each.workspaceId === workspaceId);
  const before = own && !own.removedAt ? own : null;
  const roles = mappings.map(({ role }) => role as Role);
  const after =
    standingWith(roles, before) ?? ((await needsToStay(tx, user, workspaceId)) ? LAST_WORKSPACE : null);
  const name = own?.name ?? (await chooseName(tx, user, workspaceId, wantedName));

  if (after && !before) await upsertMember(tx, { ...membership, name, role: after.role });
  await (after ? updateStanding(tx, membership, after) : markRemoved(tx, membership));
  if (after?.role === before?.role) return false;

  const group = mappings.find(({ role }) => role === after?.role)?.group;
  await recordAudit(
    tx,
    { workspaceId, name, channel: CHANNEL },
    {
      action: after?.isFromGroup ? 'Get a role from a group' : 'Lose a role from a group',
      subject: { id: user.id, name },
      details: { role: after?.role ?? 'none', ...(group && { group }) },
    },
  );
  return true;
}

/** The install's admin, and an owner who was made one by hand, keep a workspace to sign in to. */
async function needsToStay(tx: Db, { id, isInstallAdmin }: User, workspaceId: string): Promise<boolean> {
  const others = (await selectWorkspacesOf(tx, id)).filter((each) => each.id !== workspaceId);
  if (isInstallAdmin && others.length === 0) return true;
  const { organisationId } = await readWorkspace(tx, workspaceId);
  const ownership = (await selectOwnerships(tx, id)).find((each) => each.organisationId === organisationId);
  return ownership?.isFromGroup === false && others.every((each) => each.organisationId !== organisationId);
}

/** No name of a present or former member, and none that an invitation holds for someone else. */
async function chooseName(tx: Db, user: User, workspaceId: string, wanted: string): Promise<string> {
  const invitations = await selectInvitations(tx, { workspaceId });
  const holders = [
    ...(await selectNameHolders(tx, { workspaceId })),
    ...invitations.filter(({ email }) => email !== user.email),
  ];
  return freeName(wanted, new Set(holders.map(({ name }) => name)));
}

/** A group's ownership counts only for someone who is in one of the organisation's workspaces. */
async function applyOwnerships(tx: Db, user: User, mappings: GroupMapping[], name: string): Promise<void> {
  const record = (organisationId: string, action: string, details = {}): Promise<string> =>
    recordAudit(
      tx,
      { organisationId, name, channel: CHANNEL },
      { action, subject: { id: user.id, name }, details },
    );
  const joined = new Set((await selectWorkspacesOf(tx, user.id)).map(({ organisationId }) => organisationId));
  const due = new Map(
    mappings
      .filter(({ role, target }) => role === 'owner' && joined.has(target.id))
      .map(({ target, group }) => [target.id, group]),
  );

  for (const { organisationId, isFromGroup } of await selectOwnerships(tx, user.id)) {
    if (due.delete(organisationId) || !isFromGroup) continue;
    await deleteGroupOwner(tx, organisationId, user.id);
    await record(organisationId, 'Lose ownership from a group');
  }
  for (const [organisationId, group] of due) {
    await insertGroupOwner(tx, organisationId, user.id);
    await record(organisationId, 'Get ownership from a group', { group });
  }
}
