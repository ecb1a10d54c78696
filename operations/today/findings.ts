import { evidenceOf } from '../../domain/receipt/evidence';
import { hasEvidence } from '../../domain/receipt/has-evidence';
import { linesOf } from '../../domain/receipt/wording';
import { type Facts, itemWorkId, type Surroundings } from '../../domain/today/piece';
import type { Work } from '../../domain/today/today';
import type { Db } from '../../store/database';
import { loadJudgesOfEach } from '../../store/receipts';
import { selectTakenDefaults } from '../../store/today';

/** The lines of each row's receipt. */
export async function withFindings(
  db: Db,
  rows: Work[],
  all: Facts[],
  around: Surroundings,
): Promise<Work[]> {
  const judged = new Map(all.flatMap((each) => judgedIn(each, around)));
  const wanted = rows.flatMap(({ id }) => judged.get(id) ?? []);
  const judges = await loadJudgesOfEach(db, wanted);
  const pieceIds = new Set(wanted.map(({ pieceId }) => pieceId));
  const taken = await selectTakenDefaults(
    db,
    all.flatMap(({ piece }) => (pieceIds.has(piece.id) ? piece.latestId : [])),
  );

  return rows.map((row) => {
    const work = judged.get(row.id);
    if (!work) return row;
    const defaults = taken.filter(
      ({ pieceId, key }) => pieceId === work.pieceId && (!row.batch || key === row.batch.key),
    );
    const evidence = evidenceOf(work.commit, judges[wanted.indexOf(work)] ?? []);
    return { ...row, findings: linesOf({ ...evidence, defaults }) };
  });
}

/** By the id of a row: its commit, and the run below which that was judged. */
function judgedIn(
  { piece, latest, waiting, items }: Facts,
  { figures, pullRequests }: Surroundings,
): [string, { pieceId: string; runId: string; commit: string }][] {
  const entry = (id: string, runId?: string, commit?: string | null): ReturnType<typeof judgedIn> =>
    runId && commit ? [[id, { pieceId: piece.id, runId, commit }]] : [];
  if (items) {
    return items.flatMap(({ key, commit }) => {
      const id = itemWorkId(piece.id, key);
      return entry(id, figures.get(id)?.visitId, commit);
    });
  }
  const { published } = piece;
  if (latest.finishedAt) {
    return entry(piece.id, published?.runId, pullRequests.get(published?.url ?? '')?.commit);
  }
  const [asked] = waiting;
  // An approval may come before any work, and a pick has evidence for each candidate.
  const hasWork = asked && hasEvidence(asked);
  return hasWork ? entry(piece.id, asked.rootRunId, asked.commit) : [];
}
