import type { Db } from './database';
import { expired, hashOf, unexpired } from './hashed-secrets';

/** Counts in one statement, so that guesses which arrive together, or at different APIs, all count. */
export async function countAttempt(
  db: Db,
  key: string,
  windowMs: number,
): Promise<{ count: number; expiresAt: Date }> {
  await db.passwordAttempts.deleteMany({ where: expired() });
  return db.passwordAttempts.upsert({
    where: { key },
    create: { key, count: 1, expiresAt: new Date(Date.now() + windowMs) },
    update: { count: { increment: 1 } },
  });
}

export async function uncountAttempt(db: Db, key: string): Promise<void> {
  await db.passwordAttempts.updateMany({ where: { key }, data: { count: { decrement: 1 } } });
}

export async function forgetAttempts(db: Db, key: string): Promise<void> {
  await db.passwordAttempts.deleteMany({ where: { key } });
}

/** Raw SQL, because Prisma's `startsWith` treats the `_` in an e-mail address as a wildcard. */
export async function forgetAttemptsUnder(db: Db, prefix: string): Promise<void> {
  await db.$executeRaw`DELETE FROM password_attempts WHERE starts_with(key, ${prefix})`;
}

/** A known client is a browser or network address from which the account has been signed in to. */
export async function upsertKnownClient(
  db: Db,
  email: string,
  client: string,
  expiresAt: Date,
): Promise<void> {
  const key = { email, hash: hashOf(client) };
  await db.knownClient.deleteMany({ where: { email, ...expired() } });
  await db.knownClient.upsert({
    where: { email_hash: key },
    create: { ...key, expiresAt },
    update: { expiresAt },
  });
}

export async function isKnownClient(db: Db, email: string, client: string): Promise<boolean> {
  return (await db.knownClient.count({ where: { email, hash: hashOf(client), ...unexpired() } })) > 0;
}

export async function deleteKnownClients(db: Db, email: string): Promise<void> {
  await db.knownClient.deleteMany({ where: { email } });
}
