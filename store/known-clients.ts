// The browsers and network addresses from which each account has been signed in to.
import type { Db } from './database';
import { expired, hashOf, unexpired } from './hashed-secrets';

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
