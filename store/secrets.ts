import type { Scope } from '../domain/common';
import { RunFault } from '../domain/failure';
import type { RevealedSecret, Secret, SecretInput } from '../domain/secret';
import { bytes, type Db } from './database';
import type { Secret as SecretRow } from './generated/client';
import { type Binding, seal, unseal } from './sealing';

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
  const data = { ...identity, sealed: bytes(seal(key, bindingOf(identity), Buffer.from(input.value))) };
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
  return rows.map((row) => ({ name: row.name, baseUrl: row.baseUrl, value: valueOf(key, row) }));
}

/** With its address, so that nobody can send a key somewhere else. */
function bindingOf({
  workspaceId,
  name,
  baseUrl,
}: Pick<SecretRow, 'workspaceId' | 'name' | 'baseUrl'>): Binding {
  return [workspaceId, name, baseUrl];
}

function valueOf(key: Buffer, row: SecretRow): string {
  const value = unseal(key, bindingOf(row), row.sealed);
  if (value) return value.toString();
  throw new RunFault(
    'secret_unreadable',
    `The secret ${row.name} does not open with this install's secrets key`,
  );
}

function toSecret({ name, baseUrl, updatedAt }: SecretRow): Secret {
  return { name, baseUrl, updatedAt: updatedAt.toISOString() };
}
