import { createHmac } from 'node:crypto';
import type { Db } from './database';

/** The database accepts only the first key that it saw, or one process could store secrets that no other can read. */
export async function requireSecretsKey(db: Db, key: Buffer, { replace = false } = {}): Promise<void> {
  const keyFingerprint = createHmac('sha256', key).update('fingerprint').digest('hex').slice(0, 16);
  await db.install.updateMany({ where: replace ? {} : { keyFingerprint: null }, data: { keyFingerprint } });
  if ((await db.install.count({ where: { keyFingerprint } })) === 0) {
    throw new Error(
      'This database has another secrets key. Set RUNTREE_SECRETS_KEY to it. If it is lost, start once with RUNTREE_FORGET_SECRETS_KEY=true, and store every secret again.',
    );
  }
}
