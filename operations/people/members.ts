import type { Role, Scope } from '../../domain/common/shapes';
import type { Page } from '../../domain/common/page';
import type { Member } from '../../domain/people/people';
import { conflict, notFound } from '../../domain/common/refusal';
import { type Caller, requireAccount } from '../../domain/people/session';
import type { Db } from '../../store/database';
import { lockMembers, markRemoved, selectMembers, updateRole } from '../../store/members';
import { selectWorkspacesOf } from '../../store/workspaces';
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
    const member = await lockForChange(tx, caller, userId, role);
    await updateRole(tx, { ...caller, userId }, role);
    return { ...member, role };
  });
}

export function removeMember({ db }: Services, scope: Scope, userId: string): Promise<Member> {
  return db.$transaction(async (tx) => {
    const member = await lockForChange(tx, scope, userId, null);
    if (member.isInstallAdmin && (await selectWorkspacesOf(tx, userId)).length === 1) {
      throw conflict(`${member.name} is the install's admin, and needs one workspace to sign in to.`);
    }
    await markRemoved(tx, { ...scope, userId });
    return member;
  });
}

async function lockForChange(tx: Db, scope: Scope, userId: string, newRole: Role | null): Promise<Member> {
  await lockMembers(tx, scope);
  const members = await selectMembers(tx, scope);
  const member = members.find(({ id }) => id === userId);
  if (!member) throw notFound('member', userId);
  if (newRole !== 'admin' && !members.some(({ id, role }) => role === 'admin' && id !== userId)) {
    throw conflict(`${member.name} is the last admin. Make someone else an admin first.`);
  }
  return member;
}
