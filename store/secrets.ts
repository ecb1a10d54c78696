import { createHmac } from 'node:crypto';
import { CloudAccount } from '../domain/agent/cloud';
import { pick } from '../domain/common/pick';
import { type Holder, isWorkspace, notFoundIn } from '../domain/common/shared';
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
  type SharedSecretChanges,
  type SharedSecretInput,
} from '../domain/secret/secret';
import { bytes, type Db, json } from './database';
import type { Prisma, Secret as SecretRow } from './generated/client';
import { OWN_FIRST, ownedBy, visibleTo } from './holders';
import { loadPredecessors } from './runs';
import { type Binding, seal, unseal } from './sealing';

export interface SealedSecret extends Secret {
  openToRunsBefore: Date | null;
  unseal(key: Buffer): RevealedSecret;
}

export async function upsertSecret(
  db: Db,
  key: Buffer,
  holder: Holder,
  input: SharedSecretInput & Pick<Secret, 'cloud'>,
): Promise<Secret> {
  const where = named(holder, input.name);
  // An omitted baseUrl is kept, or the new key for a private endpoint would be sent to the public provider.
  const baseUrl =
    input.baseUrl === undefined ? (await db.secret.findUnique({ where }))?.baseUrl : input.baseUrl;
  const identity = { ...ownedBy(holder), name: input.name, baseUrl: baseUrl ?? null };
  const data = {
    ...identity,
    ...columnsOf(input),
    cloud: json(input.cloud),
    sealed: bytes(seal(key, bindingOf(identity, input.cloud), Buffer.from(input.value))),
    purpose: isModelKey({ ...input, ...identity }) ? ('model' as const) : undefined,
    openToRunsBefore: null,
    updatedAt: new Date(),
  };
  await db.secret.upsert({ where, create: data, update: data });
  // Read again, since a database trigger may have set its purpose.
  return toSecret(await db.secret.findUniqueOrThrow({ where }));
}

export async function updateSecret(
  db: Db,
  holder: Holder,
  name: string,
  changes: SharedSecretChanges,
): Promise<Secret> {
  const openToRunsBefore = changes.allowInSandbox === undefined ? undefined : null;
  const data = { ...columnsOf(changes), openToRunsBefore };
  await db.secret.updateMany({ where: { ...ownedBy(holder), name }, data });
  const row = await db.secret.findUnique({ where: named(holder, name) });
  if (!row) throw notFoundIn(holder, 'secret', name);
  return toSecret(row);
}

/** What is left out stays. */
function columnsOf({
  allowInSandbox,
  projectIds,
  gitHosts,
}: SharedSecretChanges): Pick<Prisma.SecretCreateManyInput, 'allowInSandbox' | 'projectIds' | 'gitHosts'> {
  return { allowInSandbox, gitHosts, projectIds: projectIds === undefined ? undefined : json(projectIds) };
}

export async function deleteSecret(db: Db, holder: Holder, name: string): Promise<void> {
  const { count } = await db.secret.deleteMany({ where: { ...ownedBy(holder), name } });
  if (count === 0) throw notFoundIn(holder, 'secret', name);
}

export async function selectSecrets(db: Db, holder: Holder): Promise<Secret[]> {
  return (await findRows(db, holder)).map(toSecret);
}

export async function loadSecrets(db: Db, holder: Holder, names?: string[]): Promise<SealedSecret[]> {
  return (await findRows(db, holder, names)).map((row) => {
    const secret = toSecret(row);
    return {
      ...secret,
      openToRunsBefore: row.openToRunsBefore,
      unseal: (key) => ({
        ...pick(secret, 'name', 'baseUrl', 'cloud', 'shared'),
        value: valueOf(key, row, secret.cloud),
      }),
    };
  });
}

/** For redaction, so also those that are outranked, or limited to other projects. */
export async function unsealSecrets(db: Db, key: Buffer, scope: Scope): Promise<RevealedSecret[]> {
  return (await loadSecrets(db, scope)).map((secret) => secret.unseal(key));
}

function findRows(db: Db, holder: Holder, names?: string[]): Promise<SecretRow[]> {
  const where = { ...visibleTo(holder), name: names && { in: names } };
  return db.secret.findMany({ where, orderBy: [{ name: 'asc' }, OWN_FIRST] });
}

function named(holder: Holder, name: string): Prisma.SecretWhereUniqueInput {
  return isWorkspace(holder)
    ? { workspaceId_name: { workspaceId: holder.workspaceId, name } }
    : { organisationId_name: { organisationId: holder.organisationId, name } };
}

/** Includes the addresses that it is sent to, so that editing the row cannot redirect the key. */
function bindingOf(
  {
    workspaceId,
    organisationId = null,
    name,
    baseUrl,
  }: Pick<SecretRow, 'name' | 'baseUrl'> & Partial<SecretRow>,
  cloud: CloudAccount | null,
): Binding {
  const holder = workspaceId ? [workspaceId] : ['organisation', organisationId];
  const tokenUrl = cloud?.provider === 'vertex' && cloud.tokenUrl ? [cloud.tokenUrl] : [];
  return [...holder, name, baseUrl, ...tokenUrl];
}

function valueOf(key: Buffer, row: SecretRow, cloud: CloudAccount | null): string {
  const value = unseal(key, bindingOf(row, cloud), row.sealed);
  if (value) return value.toString();
  const cause = `secret ${row.name} does not open with this install's secrets key`;
  if (row.workspaceId) throw new RunFault('secret_unreadable', `The ${cause}`);
  const advice = 'Restore the secrets key, or have an owner store it again.';
  throw new RunFault('secret_unreadable', `The shared ${cause}`, advice);
}

function toSecret(row: SecretRow): Secret {
  const { name, baseUrl, purpose, allowInSandbox, projectIds, gitHosts, updatedAt } = row;
  const shared = row.organisationId !== null;
  const cloud = CloudAccount.nullable().parse(row.cloud);
  return {
    name,
    baseUrl,
    cloud,
    purpose: purpose ?? (gitHosts.length > 0 ? 'git' : null),
    allowInSandbox: !cloud && (allowInSandbox ?? (purpose === null && !shared)),
    projectIds: projectIds as string[] | null,
    shared,
    gitHosts: shared ? gitHosts : null,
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
