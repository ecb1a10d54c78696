import type { TestFacts } from '../domain/proof/output';
import type { ProofPlan } from '../domain/proof/plan';
import { asNode, type NodeRun, type StoredRun } from '../domain/run/stored';
import { type Db, json } from './database';
import { loadRuns } from './runs';

/** The first plan recorded wins. */
export async function recordPlan(db: Db, id: string, plan: ProofPlan): Promise<void> {
  await db.$executeRaw`
    UPDATE runs SET input = ${JSON.stringify({ plan })}::jsonb || input
    WHERE id = ${id}::uuid AND finished_at IS NULL`;
}

export async function recordTestFacts(db: Db, id: string, facts: TestFacts | null): Promise<void> {
  await db.run.updateMany({ where: { id, finishedAt: null }, data: { testFacts: json(facts) } });
}

/** The finished rows of all proofs under one root that checked out this git tree, and ran themselves. */
export async function loadRowsOn(db: Db, { rootRunId }: StoredRun, tree: string): Promise<NodeRun[]> {
  const input = { path: ['row', 'tree'], equals: tree };
  return (await loadRuns(db, { rootRunId, input, reusedFromRunId: null, finishedAt: { not: null } })).map(
    asNode,
  );
}

const LAST_LINES = 3000;
const MAX_LINE_LENGTH = 300;

/** The starts of the last lines that a run's command has printed, the last first. Its setup's are left out. */
export async function selectCommandOutput(db: Db, runId: string): Promise<string[]> {
  const rows = await db.$queryRaw<{ text: string }[]>`
    SELECT left(text, ${MAX_LINE_LENGTH}::int) AS text FROM events
    WHERE run_id = ${runId}::uuid AND type = 'output' AND data ->> 'stream' <> 'setup'
    ORDER BY seq DESC LIMIT ${LAST_LINES}`;
  return rows.map(({ text }) => text);
}
