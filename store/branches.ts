// The children of a group that combines its branches, read narrowly: it may have a thousand.
import type { Db } from './database';

export interface ChildCommits {
  id: string;
  nodeId: string;
  outcome: string | null;
  baseCommit: string;
  commit: string;
}

/** In order of creation. */
export async function selectCommits(db: Db, parentRunId: string): Promise<ChildCommits[]> {
  return db.$queryRaw`
    SELECT id, node_id AS "nodeId", outcome, base_commit AS "baseCommit", coalesce(commit, base_commit) AS commit
    FROM runs WHERE parent_run_id = ${parentRunId}::uuid ORDER BY position`;
}

/** For each branch, the title that its file gives to the agent that it is, or to the first that writes in it. */
export async function selectOwnTitles(db: Db, parentRunId: string): Promise<Map<string, string>> {
  const rows = await db.$queryRaw<{ key: string; title: string }[]>`
    SELECT DISTINCT ON (branch.node_id) branch.node_id AS key, agent.title
    FROM runs branch CROSS JOIN LATERAL (
      SELECT * FROM runs WHERE id = branch.id
      UNION ALL
      SELECT * FROM runs WHERE parent_run_id = coalesce(branch.reused_from_run_id, branch.id)
    ) agent
    WHERE branch.parent_run_id = ${parentRunId}::uuid AND agent.kind = 'agent' AND agent.title <> agent.node_id
      AND NOT agent.spec @> '{"readOnly": true}'
    ORDER BY branch.node_id, agent.position`;
  return new Map(rows.map(({ key, title }) => [key, title]));
}
