import type { Scope } from '../domain/common/shapes';
import { shorten, storable } from '../domain/common/text';
import type { ForgeProject } from '../domain/forge/location';
import type { Db } from './database';
import type { ForgeHook } from './generated/client';

/** Longer than the few calls that change a webhook may take. */
const CLAIM_MS = 3 * 60_000;

/** prisma/forges.prisma explains the fields. */
export interface HookPlace extends Scope {
  triggerId: string;
  place: string;
  project: ForgeProject & { id: string };
}

export type StoredHook = HookPlace & Pick<ForgeHook, 'revision' | 'problem' | 'retryAt'>;

export async function loadHooks(db: Db, where: { triggerId?: string } | Scope): Promise<StoredHook[]> {
  const rows = await db.forgeHook.findMany({ where });
  return rows.map((row) => ({ ...row, project: row.project as unknown as HookPlace['project'] }));
}

/** False if another process is changing it. The row is there before the webhook is, so that a crash leaves none behind. */
export async function claimHook(db: Db, hook: HookPlace): Promise<boolean> {
  const { triggerId, place, workspaceId, project } = hook;
  const claimed = await db.$executeRaw`
    INSERT INTO forge_hooks (trigger_id, place, workspace_id, project, claimed_until)
    VALUES (${triggerId}::uuid, ${place}, ${workspaceId}::uuid, ${JSON.stringify(project)}::jsonb, now() + ${CLAIM_MS} * interval '1 ms')
    ON CONFLICT (trigger_id, place) DO UPDATE SET project = excluded.project, claimed_until = excluded.claimed_until, revision = NULL
    WHERE (forge_hooks.claimed_until > now()) IS NOT TRUE`;
  return claimed > 0;
}

/** Ends the claim. */
export async function recordHookTry(
  db: Db,
  { triggerId, place }: HookPlace,
  { revision, problem, retryAt }: Pick<StoredHook, 'revision' | 'problem' | 'retryAt'>,
): Promise<void> {
  await db.forgeHook.updateMany({
    where: { triggerId, place },
    data: { revision, problem: problem && storable(shorten(problem, 1000)), retryAt, claimedUntil: null },
  });
}

/** A deleted workspace keeps its triggers until it is purged. */
export async function isWorkspaceDeleted(db: Db, { workspaceId }: Scope): Promise<boolean> {
  return (await db.workspace.count({ where: { id: workspaceId, deletedAt: null } })) === 0;
}

export async function deleteHook(db: Db, { triggerId, place }: HookPlace): Promise<void> {
  await db.forgeHook.deleteMany({ where: { triggerId, place } });
}
