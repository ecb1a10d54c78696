import { createHmac } from 'node:crypto';
import { notFound } from '../domain/common/refusal';
import type { Scope } from '../domain/common/shapes';
import { configIn } from '../domain/environment/config';
import { secretsHandedTo } from '../domain/run/derive-spec';
import { RunFault } from '../domain/run/failure';
import type { SandboxSpec } from '../domain/run/spec';
import type { StoredRun } from '../domain/run/stored';
import {
  isModelKey,
  type RevealedSecret,
  type Secret,
  type SecretChanges,
  type SecretInput,
} from '../domain/secret/secret';
import { bytes, type Db } from './database';
import type { Secret as SecretRow } from './generated/client';
import { loadPredecessors } from './runs';
import { type Binding, seal, unseal } from './sealing';

export async function upsertSecret(
  db: Db,
  key: Buffer,
  { workspaceId }: Scope,
  input: SecretInput,
): Promise<Secret> {
  const where = { workspaceId_name: { workspaceId, name: input.name } };
  // An omitted baseUrl is kept, or the new key for a private endpoint would be sent to the public provider.
  const baseUrl =
    input.baseUrl === undefined ? (await db.secret.findUnique({ where }))?.baseUrl : input.baseUrl;
  const identity = { workspaceId, name: input.name, baseUrl: baseUrl ?? null };
  const data = {
    ...identity,
    sealed: bytes(seal(key, bindingOf(identity), Buffer.from(input.value))),
    purpose: isModelKey({ ...identity, value: input.value }) ? ('model' as const) : undefined,
    allowInSandbox: input.allowInSandbox,
    openToRunsBefore: null,
  };
  await db.secret.upsert({ where, create: data, update: data });
  // Read again, since a database trigger may have set its purpose.
  return toSecret(await db.secret.findUniqueOrThrow({ where }));
}

export async function updateSecret(
  db: Db,
  { workspaceId }: Scope,
  name: string,
  { allowInSandbox }: SecretChanges,
): Promise<Secret> {
  // Not through Prisma, which would move `updatedAt`: that is when the value was stored.
  await db.$executeRaw`
    UPDATE secrets SET allow_in_sandbox = ${allowInSandbox}, open_to_runs_before = NULL
    WHERE workspace_id = ${workspaceId}::uuid AND name = ${name}`;
  const row = await db.secret.findFirst({ where: { workspaceId, name } });
  if (!row) throw notFound('secret', name);
  return toSecret(row);
}

/** The secrets that may not enter the sandboxes of a run that was accepted at `acceptedAt`. */
export async function selectKeptOutSecrets(
  db: Db,
  { workspaceId }: Scope,
  acceptedAt: Date,
): Promise<Secret[]> {
  const rows = await db.secret.findMany({ where: { workspaceId } });
  return rows
    .filter(({ openToRunsBefore }) => !openToRunsBefore || openToRunsBefore <= acceptedAt)
    .map(toSecret)
    .filter(({ allowInSandbox }) => !allowInSandbox);
}

export async function selectSecrets(db: Db, { workspaceId }: Scope): Promise<Secret[]> {
  return (await db.secret.findMany({ where: { workspaceId }, orderBy: { name: 'asc' } })).map(toSecret);
}

export async function deleteSecret(db: Db, { workspaceId }: Scope, name: string): Promise<void> {
  const { count } = await db.secret.deleteMany({ where: { workspaceId, name } });
  if (count === 0) throw notFound('secret', name);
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

/** Includes the base URL, so that editing the row cannot redirect the key. */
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

function toSecret({ name, baseUrl, purpose, allowInSandbox, updatedAt }: SecretRow): Secret {
  return {
    name,
    baseUrl,
    purpose,
    allowInSandbox: allowInSandbox ?? purpose === null,
    updatedAt: updatedAt.toISOString(),
  };
}

/**
 * The names of the secrets that the sandboxes of a tree were given. The trees that it replays or follows up count too,
 * since it carries their work.
 */
export async function selectHandedSecrets(db: Db, run: StoredRun): Promise<string[]> {
  const rootRunIds = [run, ...(await loadPredecessors(db, run))].map(({ rootRunId }) => rootRunId);
  const rows = await db.$queryRaw<{ spec: SandboxSpec }[]>`
    SELECT DISTINCT ON (spec -> 'env', spec -> 'profile', spec -> 'services') spec
    FROM runs WHERE root_run_id = ANY (${rootRunIds}::uuid[]) AND spec ->> 'type' = 'sandbox'`;
  const roots = await db.run.findMany({ where: { id: { in: rootRunIds } }, select: { repoConfig: true } });
  const files = roots.map(({ repoConfig }) => configIn((repoConfig as StoredRun['repoConfig'])?.file));
  return [
    ...rows.map(({ spec }) => spec),
    ...files.map(({ env, services = {} }) => ({ env, services, profile: null })),
  ].flatMap((settings) => secretsHandedTo(settings).map(({ secret }) => secret));
}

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
