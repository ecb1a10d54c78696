// Who a user is at the OpenID provider.
import type { SignOnAccount } from '../domain/sign-on/sign-on';
import type { Db } from './database';
import type { User } from './generated/client';

type Identity = Record<'issuer' | 'subject', string>;

export const UNLINKED = { issuer: null, subject: null, groups: [], lapsesAt: null };

export function findLinkedUser(db: Db, { issuer, subject }: Identity): Promise<User | null> {
  return db.user.findUnique({ where: { issuer_subject: { issuer, subject } } });
}

export function updateIdentity(
  db: Db,
  id: string,
  data: Pick<User, 'issuer' | 'subject' | 'groups' | 'lapsesAt'>,
): Promise<User> {
  return db.user.update({ where: { id }, data });
}

/** The links stay, so that people find their accounts again if the same provider comes back. */
export async function forgetGroups(db: Db): Promise<void> {
  await db.user.updateMany({ data: { groups: [], lapsesAt: null } });
}

/** Those who have not signed on for too long: all of them, or the one with this id. */
export function selectLapsedUsers(db: Db, id?: string): Promise<User[]> {
  return db.user.findMany({ where: { id, lapsesAt: { lte: new Date() }, isInstallAdmin: false } });
}

export function selectUsersInGroups(db: Db, groups: string[]): Promise<User[]> {
  return db.user.findMany({ where: { groups: { hasSome: groups } } });
}

/** Every user, or the one with this id. */
export async function selectSignOnAccounts(
  db: Db,
  presentIssuer: string | undefined,
  userId?: string,
): Promise<SignOnAccount[]> {
  const users = await db.user.findMany({
    where: { id: userId },
    include: { memberships: { orderBy: { joinedAt: 'asc' }, select: { name: true } } },
    orderBy: { createdAt: 'asc' },
  });
  return users.map(({ id, email, issuer, subject, groups, memberships }) => ({
    id,
    name: memberships[0]?.name ?? email ?? id,
    email,
    subject: issuer === presentIssuer ? subject : null,
    groups,
  }));
}
