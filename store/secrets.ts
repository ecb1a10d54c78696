import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import type { Scope } from '../domain/common';
import { RunFault } from '../domain/failure';
import type { RevealedSecret, Secret, SecretInput } from '../domain/secret';
import { bytes, type Db } from './database';
import type { Secret as SecretRow } from './generated/client';

// A sealed value is: format version, nonce, authentication tag, ciphertext.
const VERSION = Buffer.of(1);
const CIPHER = 'aes-256-gcm';
const NONCE_END = 13;
const TAG_END = 29;

export async function upsertSecret(
  db: Db,
  key: Buffer,
  { workspaceId }: Scope,
  input: SecretInput,
): Promise<Secret> {
  const where = { workspaceId_name: { workspaceId, name: input.name } };
  // Forgetting it would send a private endpoint's next key to the public provider.
  const baseUrl =
    input.baseUrl === undefined ? (await db.secret.findUnique({ where }))?.baseUrl : input.baseUrl;
  const identity = { workspaceId, name: input.name, baseUrl: baseUrl ?? null };
  const data = { ...identity, sealed: bytes(seal(key, identity, input.value)) };
  return toSecret(await db.secret.upsert({ where, create: data, update: data }));
}

export async function selectSecrets(db: Db, { workspaceId }: Scope): Promise<Secret[]> {
  return (await db.secret.findMany({ where: { workspaceId }, orderBy: { name: 'asc' } })).map(toSecret);
}

export async function deleteSecret(db: Db, { workspaceId }: Scope, name: string): Promise<boolean> {
  return (await db.secret.deleteMany({ where: { workspaceId, name } })).count > 0;
}

/** All of the workspace's secrets, or the one named. */
export async function unsealSecrets(
  db: Db,
  key: Buffer,
  { workspaceId }: Scope,
  name?: string,
): Promise<RevealedSecret[]> {
  const rows = await db.secret.findMany({ where: { workspaceId, name } });
  return rows.map((row) => ({ name: row.name, baseUrl: row.baseUrl, value: unseal(key, row) }));
}

type Identity = Pick<SecretRow, 'workspaceId' | 'name' | 'baseUrl'>;

/** Sealed with the value, so that write access to the database cannot send a key somewhere else. */
function binding({ workspaceId, name, baseUrl }: Identity): Buffer {
  return Buffer.from(JSON.stringify([workspaceId, name, baseUrl]));
}

function seal(key: Buffer, identity: Identity, value: string): Buffer {
  const nonce = randomBytes(NONCE_END - VERSION.length);
  const cipher = createCipheriv(CIPHER, key, nonce).setAAD(binding(identity));
  const ciphertext = Buffer.concat([cipher.update(value), cipher.final()]);
  return Buffer.concat([VERSION, nonce, cipher.getAuthTag(), ciphertext]);
}

function unseal(key: Buffer, row: SecretRow): string {
  const decipher = createDecipheriv(CIPHER, key, row.sealed.subarray(VERSION.length, NONCE_END))
    .setAAD(binding(row))
    .setAuthTag(row.sealed.subarray(NONCE_END, TAG_END));
  try {
    return Buffer.concat([decipher.update(row.sealed.subarray(TAG_END)), decipher.final()]).toString();
  } catch {
    throw new RunFault(
      'secret_unreadable',
      `The secret ${row.name} does not open with this install's secrets key`,
    );
  }
}

function toSecret({ name, baseUrl, updatedAt }: SecretRow): Secret {
  return { name, baseUrl, updatedAt: updatedAt.toISOString() };
}
