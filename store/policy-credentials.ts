import type { Scope } from '../domain/common/shapes';
import type { Db } from './database';

/**
 * The first of these secrets with which a project that has a review policy reaches its remote. Another workspace of the
 * organisation means the same secret by a name if neither has one of its own.
 */
export async function findPolicyCredential(
  db: Db,
  { workspaceId }: Scope,
  names: string[],
): Promise<string | undefined> {
  const [found] = await db.$queryRaw<{ wanted: string }[]>`
    SELECT wanted FROM workspaces own
    JOIN workspaces other USING (organisation_id)
    JOIN projects ON projects.workspace_id = other.id AND (require_proof OR require_other_approver)
    JOIN unnest(${names}::text[]) AS wanted ON wanted IN (credential ->> 'secret', forge ->> 'secret')
    WHERE own.id = ${workspaceId}::uuid AND (
      other.id = own.id
      OR NOT EXISTS (SELECT FROM secrets WHERE secrets.name = wanted AND secrets.workspace_id IN (own.id, other.id))
    )
    LIMIT 1`;
  return found?.wanted;
}
