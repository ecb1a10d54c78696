// The children of a workflow run, read narrowly: a loop has thousands, and is read at every step.
import type { RunToStart } from '../domain/run/orchestration';
import type { Recheck, Run } from '../domain/run/run';
import { asGroup, asNode, type GroupRun, type NodeRun, type StoredRun } from '../domain/run/stored';
import type { GateOrGroup } from '../domain/workflow/binding';
import type { Step } from '../domain/workflow/routing';
import type { Db } from './database';
import { Prisma } from './generated/client';
import { loadRun, loadRuns } from './runs';

export type StoredStep = Step & Pick<Run, 'attempt' | 'taskId' | 'kind'> & { recheck: Recheck | null };

/**
 * To routes and expressions, `unchanged` means that an agent has no work to check. One that is followed up has its
 * earlier work, which must not take a route round the gates.
 */
const ROUTED_OUTCOME = Prisma.sql`
  CASE WHEN outcome = 'unchanged' AND (kind = 'workflow' OR input @> '{"hasEarlierWork": true}')
    THEN 'succeeded' ELSE outcome END`;

/** The latest run of each node, in the order in which they were entered. */
export async function selectSteps(db: Db, parentRunId: string): Promise<StoredStep[]> {
  return db.$queryRaw`
    SELECT id, node_id AS "nodeId", status::text, ${ROUTED_OUTCOME} AS outcome, failure, visit, retry, attempt, task_id AS "taskId",
      (extract(epoch FROM finished_at) * 1000)::float8 AS "finishedAt", reused_from_run_id IS NOT NULL AS reused,
      kind::text, CASE WHEN kind = 'gate' THEN input -> 'recheck' END AS recheck
    FROM runs WHERE parent_run_id = ${parentRunId}::uuid AND (node_id, attempt) IN (
      SELECT node_id, max(attempt) FROM runs WHERE parent_run_id = ${parentRunId}::uuid GROUP BY node_id
    )
    ORDER BY position`;
}

/** What an expression sees of a node. */
export type NodeResult = Pick<Run, 'outcome' | 'output' | 'commit' | 'comment' | 'exitCode'> & {
  visits: number;
};

/** The result of each node's latest finished run, by node. */
export async function selectResults(db: Db, parentRunId: string): Promise<Map<string, NodeResult>> {
  const rows = await db.$queryRaw<(NodeResult & { node: string })[]>`
    SELECT node_id AS node, coalesce(${ROUTED_OUTCOME}, 'cancelled') AS outcome, output, coalesce(commit, base_commit) AS commit,
      visit AS visits, comment, exit_code AS "exitCode"
    FROM runs WHERE parent_run_id = ${parentRunId}::uuid AND (node_id, attempt) IN (
      SELECT node_id, max(attempt) FROM runs
      WHERE parent_run_id = ${parentRunId}::uuid AND finished_at IS NOT NULL GROUP BY node_id
    )`;
  return new Map(rows.map(({ node, ...result }) => [node, result]));
}

/** A tree's root, its groups and its finished `run` and `prove` gates, with those below the groups that it reuses. */
export async function selectGatesAndGroups(db: Db, rootRunId: string): Promise<GateOrGroup[]> {
  // A revision starts at the head of its branch, which is an agent's work.
  return db.$queryRaw`
    WITH RECURSIVE tree AS (
      SELECT id, parent_run_id, position FROM runs WHERE id = ${rootRunId}::uuid
      UNION
      SELECT coalesce(child.reused_from_run_id, child.id), child.parent_run_id, child.position
      FROM tree JOIN runs child ON child.parent_run_id = tree.id WHERE child.kind IN ('gate', 'workflow')
    )
    SELECT run.id, tree.parent_run_id AS "parentRunId", run.node_id AS "nodeId", run.kind::text, run.status::text,
      coalesce(run.commit, run.base_commit) AS commit,
      run.base_commit <> run.origin_commit OR root.input @> '{"revision": {"resumes": true}}' AS "onWork",
      md5((CASE WHEN run.kind = 'gate' THEN run.spec ELSE run.input -> 'item' END)::text) AS hash,
      run.input #>> '{recheck,ofRunId}' AS "recheckOf"
    FROM tree JOIN runs run USING (id) JOIN runs root ON root.id = run.root_run_id
    WHERE run.kind = 'workflow' OR run.finished_at IS NOT NULL AND run.spec ->> 'type' IN ('sandbox', 'proof', 'unresolved')
    ORDER BY tree.parent_run_id IS NOT NULL, tree.position`;
}

export async function findChild(
  db: Db,
  parentRunId: string,
  { nodeId, attempt }: Pick<Run, 'nodeId' | 'attempt'>,
): Promise<NodeRun | undefined> {
  return (await loadRuns(db, { parentRunId, nodeId, attempt })).map(asNode)[0];
}

export async function selectUnfinishedChildren(
  db: Db,
  parentRunId: string,
  after: number,
): Promise<(RunToStart & { position: number })[]> {
  const rows = await db.run.findMany({
    where: { parentRunId, status: { in: ['queued', 'running', 'waiting'] }, position: { gt: after } },
    select: { id: true, kind: true, executor: true, projectId: true, taskId: true, position: true },
    orderBy: { position: 'asc' },
  });
  return rows.map((row) => ({ ...(row as RunToStart), position: Number(row.position) }));
}

export async function loadUnfinishedBelow(db: Db, { id, rootRunId }: Run): Promise<StoredRun[]> {
  return loadRuns(db, { rootRunId, ancestorIds: { has: id }, finishedAt: null });
}

/** The runs below a group, at any depth, from `first` on. */
export async function loadRunsSince(db: Db, { id, rootRunId }: Run, first: StoredRun): Promise<StoredRun[]> {
  return loadRuns(db, { rootRunId, ancestorIds: { has: id }, position: { gte: first.position } });
}

export async function loadChildren(db: Db, parentRunId: string): Promise<NodeRun[]> {
  return (await loadRuns(db, { parentRunId })).map(asNode);
}

/** A tree's nodes of some kinds, at any depth and in order of creation. */
export async function loadTreeNodes(db: Db, rootRunId: string, kinds: Run['kind'][]): Promise<NodeRun[]> {
  return (await loadRuns(db, { rootRunId, parentRunId: { not: null }, kind: { in: kinds } })).map(asNode);
}

export async function loadNode(db: Db, { id }: { id: string }): Promise<NodeRun> {
  return asNode(await loadRun(db, id));
}

/** In order of creation. */
export async function loadNodes(db: Db, steps: { id: string }[]): Promise<NodeRun[]> {
  if (steps.length === 0) return [];
  return (await loadRuns(db, { id: { in: steps.map(({ id }) => id) } })).map(asNode);
}

/** The root first. A proof's gate and a batch are no groups, so an item is the first of its own. */
export async function loadGroupsAbove(db: Db, { ancestorIds }: StoredRun): Promise<GroupRun[]> {
  return ancestorIds.length > 0
    ? (await loadRuns(db, { id: { in: ancestorIds }, spec: { path: ['type'], equals: 'workflow' } })).map(
        asGroup,
      )
    : [];
}
