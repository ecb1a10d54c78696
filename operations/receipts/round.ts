// The evidence for a round of a batch: the items together, and each of them alone.
import { decidedIn } from '../../domain/batch/offer';
import { evidenceOf } from '../../domain/receipt/evidence';
import type { ItemEntry, Receipt } from '../../domain/receipt/receipt';
import { roundEvidence } from '../../domain/receipt/round';
import { commitLeftBy, started, type StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { loadJudgesOfEach, selectVisitCosts } from '../../store/receipts';
import { loadRuns } from '../../store/runs';
import { claimAmong, type History } from '../publishing/history';

export interface RoundParts {
  items: { key: string; runId: string }[];
  verificationId: string;
  approvalIds: string[];
}

/** Undefined unless the run lands a round, or asks for its approval. */
export function partsOf({ id, spec }: StoredRun): RoundParts | undefined {
  if (spec.type === 'landing') return spec;
  if (spec.type !== 'human' || !spec.offer) return undefined;
  const { items, published, verificationId } = spec.offer;
  return { items: [...published, ...items], verificationId, approvalIds: [id] };
}

export async function readRound(
  db: Db,
  batch: StoredRun<'batch'>,
  history: History,
  commit: string,
  parts: RoundParts,
): Promise<{ evidence: ReturnType<typeof roundEvidence> & Pick<Receipt, 'items'>; visitIds: string[] }> {
  const keys = parts.items.map(({ key }) => key);
  const visits = await selectVisitCosts(
    db,
    history.map(({ id }) => id),
    keys,
  );
  const costOf = (key: string): number =>
    visits.reduce((sum, { nodeId, totalCostUsd }) => sum + (nodeId === key ? totalCostUsd : 0), 0);
  const items = (await readEntries(db, batch, parts)).map((item) => ({ ...item, costUsd: costOf(item.key) }));

  const judges = await loadRuns(db, { id: { in: [parts.verificationId, ...parts.approvalIds] } });
  const waivers = judges.flatMap((run) =>
    (decidedIn(run)?.waived ?? []).map((command) => ({ command, by: run.decidedBy ?? '' })),
  );
  return {
    evidence: { ...roundEvidence(commit, judges, items, waivers), items },
    visitIds: visits.map(({ id }) => id),
  };
}

async function readEntries(
  db: Db,
  batch: StoredRun<'batch'>,
  { items }: RoundParts,
): Promise<Omit<ItemEntry, 'costUsd'>[]> {
  const found = await loadRuns(db, { id: { in: items.map(({ runId }) => runId) } });
  const visits = items.flatMap(({ key, runId }) => {
    const visit = found.find(({ id }) => id === runId);
    return visit ? { key, runId: visit.reusedFromRunId ?? runId, commit: commitLeftBy(started(visit)) } : [];
  });
  const judges = await loadJudgesOfEach(db, visits);
  const agents = await loadRuns(db, { parentRunId: { in: visits.map(({ runId }) => runId) }, kind: 'agent' });
  return visits.map((visit, index) => {
    const { title = visit.key, issue = null } = batch.spec.items.find(({ key }) => key === visit.key) ?? {};
    const { verdict, findings, gates } = evidenceOf(visit.commit, judges[index] ?? []);
    const own = agents.filter(({ parentRunId }) => parentRunId === visit.runId);
    return { ...visit, title, issue, verdict, findings, gates, claim: claimAmong(own, visit.commit) ?? null };
  });
}
