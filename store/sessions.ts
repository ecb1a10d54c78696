import { DAY_MS } from '../domain/common/duration';
import type { NewSession } from '../domain/people/session';
import type { Db } from './database';
import type { Session, SignInMethod, Token } from './generated/client';
import type { Membership } from './members';
import { expired, hashOf, newHashedSecret, unexpired } from './hashed-secrets';

export type { SignInMethod };

const SESSION_MS = 30 * DAY_MS;

export async function insertSession(
  db: Db,
  { workspaceId, userId }: Membership,
  { method, tokenId, ...wanted }: { method: SignInMethod; tokenId?: string; expiresAt?: Date },
): Promise<NewSession> {
  const { secret, stored } = newHashedSecret('rts', SESSION_MS);
  const expiresAt = wanted.expiresAt ?? stored.expiresAt;
  await db.session.deleteMany({ where: { userId, ...expired() } });
  await db.session.create({ data: { ...stored, expiresAt, workspaceId, userId, method, tokenId } });
  return { token: secret, expiresAt: expiresAt.toISOString() };
}

export function findSession(db: Db, secret: string): Promise<(Session & { token: Token | null }) | null> {
  return db.session.findUnique({ where: { hash: hashOf(secret), ...unexpired() }, include: { token: true } });
}

export function findSessionById(db: Db, id: string): Promise<Session | null> {
  return db.session.findUnique({ where: { id, ...unexpired() } });
}

export async function moveSession(db: Db, id: string, workspaceId: string): Promise<void> {
  await db.session.updateMany({ where: { id }, data: { workspaceId } });
}

export async function deleteSession(db: Db, secret: string): Promise<void> {
  await db.session.deleteMany({ where: { hash: hashOf(secret) } });
}

export async function deleteSessionById(db: Db, id: string): Promise<void> {
  await db.session.deleteMany({ where: { id } });
}

/** Everyone's, or one user's. */
export async function deleteSessionsBegunBy(db: Db, method: SignInMethod, userId?: string): Promise<void> {
  await db.session.deleteMany({ where: { method, userId } });
}

export async function deleteSessionsOf(db: Db, userId: string, exceptId: string | null): Promise<void> {
  await db.session.deleteMany({ where: { userId, ...(exceptId && { id: { not: exceptId } }) } });
}
