import type { Db } from './database';

/** The id changes whenever the engine's cache is cleared. */
export async function readSetupCacheId(db: Db, engine: string): Promise<string | undefined> {
  return (await db.engine.findUnique({ where: { name: engine } }))?.setupCacheId;
}

export async function renewSetupCacheIds(db: Db): Promise<void> {
  await db.$executeRaw`UPDATE engines SET setup_cache_id = DEFAULT`;
}

/** For each workspace with secrets, its own or shared ones, a text that changes whenever one of them does. */
export async function selectSecretsVersions(db: Db, workspaceId?: string): Promise<string[]> {
  const rows = await db.$queryRaw<{ version: string }[]>`
    SELECT workspaces.id || string_agg(
      secrets.name || extract(epoch FROM updated_at), ' ' ORDER BY secrets.name, workspace_id
    ) AS version
    FROM workspaces JOIN secrets ON workspace_id = workspaces.id OR secrets.organisation_id = workspaces.organisation_id
    WHERE workspaces.id = coalesce(${workspaceId}::uuid, workspaces.id) AND deleted_at IS NULL
    GROUP BY workspaces.id`;
  return rows.map(({ version }) => version);
}
