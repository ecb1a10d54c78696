import { secretsHandedTo } from '../domain/run/derive-spec';
import type { SandboxSpec } from '../domain/run/spec';
import type { StoredRun } from '../domain/run/stored';
import type { Db } from './database';
import { loadPredecessors } from './runs';

/**
 * The names of the secrets that the sandboxes of a tree were given. The trees that it replays or follows up count too,
 * since it carries their work.
 */
export async function selectHandedSecrets(db: Db, run: StoredRun): Promise<string[]> {
  const rootRunIds = [run, ...(await loadPredecessors(db, run))].map(({ rootRunId }) => rootRunId);
  const rows = await db.$queryRaw<{ spec: SandboxSpec }[]>`
    SELECT DISTINCT ON (spec -> 'env', spec -> 'profile', spec -> 'services') spec
    FROM runs WHERE root_run_id = ANY (${rootRunIds}::uuid[]) AND spec ->> 'type' = 'sandbox'`;
  return rows.flatMap(({ spec }) => secretsHandedTo(spec).map(({ secret }) => secret));
}
