// A member's row outlasts their removal, so that their name is never given to anyone else.
import { unauthenticated } from '../domain/common/refusal';
import type { Actor, Role, Scope } from '../domain/common/shapes';
import type { Member } from '../domain/people/people';
import { lockName, withIsoTimes, type Db } from './database';
import type { Member as MemberRow } from './generated/client';

export type Membership = Scope & { userId: string };

/** A role that an admin gives takes the place of one from a group. */
const BY_HAND = { isFromGroup: false, roleByHand: null };

/**
 * Null for anyone who is no member. Runtree is not told when the provider of single sign-on shuts someone out, so it
 * refuses whoever has not signed on for long.
 */
export async function actorOfUser(db: Db, workspaceId: string, userId: string): Promise<Actor | null> {
  const member = await db.member.findFirst({
    where: { workspaceId, userId, removedAt: null },
    include: { user: true },
  });
  if (!member) return null;
  const { name, role, user } = member;
  if (user.lapsesAt && user.lapsesAt <= new Date() && !user.isInstallAdmin) {
    throw unauthenticated(
      `${name} has not used single sign-on for too long. Once they have signed in with it, their tokens and chat accounts work again.`,
    );
  }
  return { workspaceId, userId, name, role, isInstallAdmin: user.isInstallAdmin };
}

export async function selectMembers(db: Db, { workspaceId }: Scope): Promise<Member[]> {
  const rows = await db.member.findMany({
    where: { workspaceId, removedAt: null },
    include: { user: true },
    orderBy: { name: 'asc' },
  });
  return rows.map(({ user: { id, email, isInstallAdmin }, name, role, isFromGroup, joinedAt }) =>
    withIsoTimes({ id, name, email, role, isFromGroup, isInstallAdmin, joinedAt }),
  );
}

/** Without this lock, two admins could demote each other at once and leave none. */
export async function lockMembers(tx: Db, { workspaceId }: Scope): Promise<void> {
  await lockName(tx, `members:${workspaceId}`);
}

/** Present and former members. */
export function selectNameHolders(db: Db, { workspaceId }: Scope): Promise<MemberRow[]> {
  return db.member.findMany({ where: { workspaceId } });
}

export async function upsertMember(
  db: Db,
  { workspaceId, userId, name, role }: Membership & { name: string; role: Role },
): Promise<void> {
  await db.member.upsert({
    where: { workspaceId_userId: { workspaceId, userId } },
    create: { workspaceId, userId, name, role },
    update: { role, ...BY_HAND, removedAt: null, joinedAt: new Date() },
  });
}

export async function updateRole(db: Db, { workspaceId, userId }: Membership, role: Role): Promise<void> {
  await db.member.updateMany({ where: { workspaceId, userId }, data: { role, ...BY_HAND } });
}

/** Also deletes their tokens, sessions and chat accounts in that workspace, and the invitations that they made. */
export async function markRemoved(tx: Db, { workspaceId, userId }: Membership): Promise<void> {
  const where = { workspaceId, userId };
  await tx.member.updateMany({ where, data: { removedAt: new Date() } });
  await tx.session.deleteMany({ where });
  await tx.token.deleteMany({ where });
  await tx.chatAccount.deleteMany({ where: { userId, channel: { workspaceId } } });
  await tx.linkCode.deleteMany({ where: { userId, channel: { workspaceId } } });
  await tx.invitation.deleteMany({ where: { workspaceId, invitedById: userId } });
}
