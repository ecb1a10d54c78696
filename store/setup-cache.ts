import type { Db } from './database';

/** The id changes whenever the engine's cache is cleared. */
export async function readSetupCacheId(db: Db, engine: string): Promise<string | undefined> {
  return (await db.engine.findUnique({ where: { name: engine } }))?.setupCacheId;
}

export async function renewSetupCacheIds(db: Db): Promise<void> {
  await db.$executeRaw`UPDATE engines SET setup_cache_id = DEFAULT`;
}

/** For each workspace with secrets, a text that changes whenever one of them does. */
export async function selectSecretsVersions(db: Db, workspaceId?: string): Promise<string[]> {
  const rows = await db.$queryRaw<{ version: string }[]>`
    SELECT workspace_id || string_agg(name || extract(epoch FROM updated_at), ' ' ORDER BY name) AS version
    FROM secrets WHERE workspace_id = coalesce(${workspaceId}::uuid, workspace_id) GROUP BY workspace_id`;
  return rows.map(({ version }) => version);
}
