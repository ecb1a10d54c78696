import type { Scope } from '../domain/common/shapes';
import type { Page } from '../domain/common/page';
import { conflict, notFound } from '../domain/common/refusal';
import { shorten, storable } from '../domain/common/text';
import type { TriggerDefinition, TriggerKindName, TriggerQuery } from '../domain/trigger/trigger';
import { bytes, json, lockName, withIsoTimes, type Db } from './database';
import type { Prisma, Trigger as TriggerRow } from './generated/client';
import { oneOf, pageArguments, toPage } from './paging';
import { announceWorkspace } from './run-changes';
import { type Binding, seal, unseal } from './sealing';

export interface TriggerState extends Scope {
  id: string;
  /** For a kind that signs in somewhere: whether the install's admin chose where. */
  mayReachPrivate?: boolean;
  cursor: unknown;
  problem: string | null;
  failures: number;
  pausedAt: string | null;
  pauseReason: string | null;
  createdAt: string;
}

export type StoredTrigger<Name extends TriggerKindName = TriggerKindName> = TriggerState &
  Extract<TriggerDefinition, { kind: Name }>;

export type TriggerRef = Pick<TriggerState, 'id' | 'workspaceId'>;

export async function insertTrigger(
  db: Db,
  { workspaceId }: Scope,
  definition: TriggerDefinition,
): Promise<StoredTrigger> {
  return toTrigger(await db.trigger.create({ data: { workspaceId, ...columnsOf(definition) } }));
}

export async function updateTrigger(
  db: Db,
  id: string,
  definition: TriggerDefinition,
): Promise<StoredTrigger> {
  return toTrigger(await db.trigger.update({ where: { id }, data: columnsOf(definition) }));
}

export async function deleteTrigger(db: Db, { workspaceId }: Scope, id: string): Promise<void> {
  const { count } = await db.trigger.deleteMany({ where: { id, workspaceId } });
  if (count === 0) throw notFound('trigger', id);
}

export async function readTrigger(db: Db, { workspaceId }: Scope, id: string): Promise<StoredTrigger> {
  const row = await db.trigger.findUnique({ where: { id, workspaceId } });
  if (!row) throw notFound('trigger', id);
  return toTrigger(row);
}

/** Of any workspace: for hooks and the worker. */
export async function findTrigger(db: Db, id: string): Promise<StoredTrigger | null> {
  const row = await db.trigger.findUnique({ where: { id } });
  return row && toTrigger(row);
}

/** Changes to one trigger and to its deliveries take turns. */
export async function lockTrigger(tx: Db, { id, workspaceId }: TriggerRef): Promise<StoredTrigger> {
  await lockName(tx, `trigger:${id}`);
  return readTrigger(tx, { workspaceId }, id);
}

/** Returns the workspace's triggers. None is added or renamed until the transaction ends. */
export async function lockTriggerNames(tx: Db, { workspaceId }: Scope): Promise<StoredTrigger[]> {
  await lockName(tx, `triggers:${workspaceId}`);
  return (await tx.trigger.findMany({ where: { workspaceId }, orderBy: { position: 'asc' } })).map(toTrigger);
}

export async function loadTriggers<Name extends TriggerKindName>(
  db: Db,
  where: { kind: Name } & Partial<Scope>,
): Promise<StoredTrigger<Name>[]> {
  return (await db.trigger.findMany({ where })).map(toTrigger) as StoredTrigger<Name>[];
}

/** A trigger's revision is a hash that changes with its settings or its secret. */
export function loadRevisions(db: Db, kind: TriggerKindName): Promise<(TriggerRef & { revision: string })[]> {
  return db.$queryRaw`
    SELECT id, workspace_id AS "workspaceId", encode(sha256(convert_to(concat(id, settings, sealed_secret), 'UTF8')), 'hex') AS revision
    FROM triggers WHERE kind = ${kind}::trigger_kind`;
}

export async function selectTriggers(
  db: Db,
  { workspaceId }: Scope,
  query: TriggerQuery,
): Promise<Page<StoredTrigger>> {
  const { kind, name, taskId, workflowId } = query;
  const where = { workspaceId, kind: oneOf(kind), name, taskId, workflowId };
  return toPage(await db.trigger.findMany(pageArguments(query, where)), query, toTrigger);
}

/** A reason pauses it, and null resumes it. Either way its failures are counted afresh. */
export async function setPause(db: Db, id: string, pauseReason: string | null): Promise<StoredTrigger> {
  const data = { pauseReason, pausedAt: pauseReason ? new Date() : null, failures: 0 };
  return toTrigger(await db.trigger.update({ where: { id }, data }));
}

export async function setFailures(db: Db, id: string, failures: number): Promise<void> {
  await db.trigger.updateMany({ where: { id }, data: { failures } });
}

export async function setCursor(db: Db, id: string, cursor: unknown): Promise<void> {
  await db.trigger.updateMany({ where: { id }, data: { cursor: json(cursor) } });
}

/** Null clears the problem. */
export async function reportProblem(db: Db, id: string, text: string | null): Promise<void> {
  const problem = text && storable(shorten(text, 1000));
  const [changed] = await db.$queryRaw<Scope[]>`
    UPDATE triggers SET problem = ${problem} WHERE id = ${id}::uuid AND problem IS DISTINCT FROM ${problem}
    RETURNING workspace_id AS "workspaceId"`;
  if (changed) await announceWorkspace(db, changed);
}

export async function sealTriggerSecret(
  db: Db,
  key: Buffer,
  trigger: TriggerRef,
  secret: string,
): Promise<void> {
  const sealedSecret = bytes(seal(key, bindingOf(trigger), Buffer.from(secret)));
  await db.trigger.update({ where: { id: trigger.id }, data: { sealedSecret } });
}

export async function unsealTriggerSecret(db: Db, key: Buffer, trigger: TriggerRef): Promise<string> {
  const row = await db.trigger.findUnique({ where: { id: trigger.id }, select: { sealedSecret: true } });
  const secret = row?.sealedSecret && unseal(key, bindingOf(trigger), row.sealedSecret);
  if (secret) return secret.toString();
  throw conflict("The trigger's secret does not open with this install's secrets key. Give it a new one.");
}

export function definitionOf({ id, workspaceId, createdAt, ...trigger }: StoredTrigger): TriggerDefinition {
  const { mayReachPrivate, cursor, problem, failures, pausedAt, pauseReason, ...definition } = trigger;
  return definition;
}

function bindingOf({ id, workspaceId }: TriggerRef): Binding {
  return ['trigger', workspaceId, id];
}

function columnsOf({
  kind,
  name,
  taskId,
  workflowId,
  ...settings
}: TriggerDefinition): Omit<Prisma.TriggerUncheckedCreateInput, 'workspaceId'> {
  return { kind, name, taskId, workflowId, settings: settings as Prisma.InputJsonObject };
}

function toTrigger({ position, sealedSecret, settings, ...row }: TriggerRow): StoredTrigger {
  return { ...withIsoTimes(row), ...(settings as object) } as StoredTrigger;
}
