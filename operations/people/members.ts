import type { Role, Scope } from '../../domain/common/shapes';
import type { Page } from '../../domain/common/page';
import type { Member } from '../../domain/people/people';
import { conflict, notFound } from '../../domain/common/refusal';
import { type Caller, requireAccount } from '../../domain/people/session';
import type { Db } from '../../store/database';
import { lockMembers, markRemoved, type Membership, selectMembers, updateRole } from '../../store/members';
import { lockOrganisations, selectOwnerIds } from '../../store/organisations';
import { readWorkspace, selectWorkspacesOf } from '../../store/workspaces';
import type { Services } from '../services';

export async function listMembers({ db }: Services, scope: Scope): Promise<Page<Member>> {
  return { items: await selectMembers(db, scope), nextCursor: null };
}

export async function changeRole(
  { db }: Services,
  caller: Caller,
  userId: string,
  role: Role,
): Promise<Member> {
  requireAccount(caller);
  return db.$transaction(async (tx) => {
    await lockMembers(tx, caller);
    const member = (await selectMembers(tx, caller)).find(({ id }) => id === userId);
    // A role that is given by hand would stay after they leave the group.
    if (member?.isFromGroup && userId === caller.userId) {
      throw conflict('Your role comes from a group, so only another admin can change it.');
    }
    return giveRole(tx, { ...caller, userId }, role);
  });
}

export function removeMember({ db }: Services, scope: Scope, userId: string): Promise<Member> {
  return db.$transaction((tx) => endMembership(tx, { ...scope, userId }));
}

export async function giveRole(tx: Db, membership: Membership, role: Role): Promise<Member> {
  const member = await lockForChange(tx, membership, role);
  await updateRole(tx, membership, role);
  return { ...member, role, isFromGroup: false };
}

export async function endMembership(tx: Db, membership: Membership): Promise<Member> {
  await lockOrganisations(tx);
  const member = await lockForChange(tx, membership, null);
  const need = await whyNeeded(tx, membership, member);
  if (need) throw conflict(need);
  await markRemoved(tx, membership);
  return member;
}

/** A session is always in a workspace, so those who run the install or an organisation must keep one. */
export async function whyNeeded(
  tx: Db,
  { workspaceId, userId }: Membership,
  { name, isInstallAdmin }: Pick<Member, 'name' | 'isInstallAdmin'>,
): Promise<string | undefined> {
  const others = (await selectWorkspacesOf(tx, userId)).filter(({ id }) => id !== workspaceId);
  if (isInstallAdmin && others.length === 0) {
    return `${name} is the install's admin, and needs one workspace to sign in to.`;
  }
  const { organisationId } = await readWorkspace(tx, workspaceId);
  if (others.some((other) => other.organisationId === organisationId)) return undefined;
  return (await selectOwnerIds(tx, organisationId)).includes(userId)
    ? `${name} is an owner of the organisation, and needs one of its workspaces to sign in to.`
    : undefined;
}

async function lockForChange(tx: Db, membership: Membership, newRole: Role | null): Promise<Member> {
  const { workspaceId, userId } = membership;
  await lockMembers(tx, membership);
  const members = await selectMembers(tx, membership);
  const member = members.find(({ id }) => id === userId);
  if (!member) throw notFound('member', userId);
  const isLastAdmin =
    member.role === 'admin' && !members.some(({ id, role }) => role === 'admin' && id !== userId);
  if (isLastAdmin && newRole !== 'admin') {
    const { name } = await readWorkspace(tx, workspaceId);
    throw conflict(`${member.name} is the last admin of ${name}. Make someone else an admin first.`);
  }
  return member;
}
