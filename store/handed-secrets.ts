import { secretsHandedTo } from '../domain/run/derive-spec';
import type { SandboxSpec } from '../domain/run/spec';
import type { Db } from './database';

/**
 * The names of the secrets that the sandboxes of a tree were given. The trees that it replays or follows up count too,
 * since it carries their work.
 */
export async function selectHandedSecrets(db: Db, rootRunId: string): Promise<string[]> {
  const rows = await db.$queryRaw<{ spec: SandboxSpec }[]>`
    WITH RECURSIVE trees AS (
      SELECT ${rootRunId}::uuid AS root_run_id
      UNION
      SELECT earlier.root_run_id FROM trees
      JOIN runs root ON root.id = trees.root_run_id
      JOIN runs earlier ON earlier.id = coalesce(root.reused_from_run_id, root.replay_of_run_id, root.follow_up_of_run_id)
    )
    SELECT DISTINCT ON (spec -> 'env', spec -> 'profile', spec -> 'services') spec
    FROM runs WHERE root_run_id = ANY (ARRAY(SELECT root_run_id FROM trees)) AND spec ->> 'type' = 'sandbox'`;
  return rows.flatMap(({ spec }) => secretsHandedTo(spec).map(({ secret }) => secret));
}
