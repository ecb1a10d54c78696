// Outcomes are noted as runs begin and end, so that a report reads no trees. The caller holds the tree's lock.
import { Decided } from '../../domain/batch/offer';
import { isItemVisit, type StoredRun } from '../../domain/run/stored';
import {
  answersForCommit,
  commitBehindScript,
  deliveredBy,
  pieceAfter,
  pieceOf,
  pieceOfItem,
  verdictOf,
} from '../../domain/usage/outcomes';
import type { Db } from '../../store/database';
import {
  findPlace,
  findPlaceOfLastAttempt,
  isMerged,
  markItemsRejected,
  markRejected,
  recordOutcome,
  withdrawRejection,
} from '../../store/outcomes';
import { loadRuns, type NewRun } from '../../store/runs';

/** Null if the run is of the piece that its root begins. `given` is its parent, where the caller has it. */
export async function findPieceFor(tx: Db, run: NewRun, given?: StoredRun): Promise<string | null> {
  if (!run.parentRunId) {
    const earlier = await findEarlierPiece(tx, run);
    return earlier && firstUnmerged(tx, earlier);
  }
  const parent = given ?? (await findPlace(tx, run.parentRunId));
  if (!parent || !run.nodeId || !isItemVisit(run)) return parent?.pieceId ?? null;
  return firstUnmerged(tx, pieceOfItem(pieceOf(parent), run.nodeId));
}

/** The piece that a root goes on with or does again. Each run that a trigger starts is work of its own. */
async function findEarlierPiece(tx: Db, root: NewRun): Promise<string | null> {
  const { followUpOfRunId, replayOfRunId, triggerKind, triggerContext, taskId } = root;
  const id = followUpOfRunId ?? replayOfRunId ?? triggerContext.restartOfRunId;
  const earlier =
    typeof id === 'string'
      ? await findPlace(tx, id)
      : taskId && triggerKind === 'manual' && (await findPlaceOfLastAttempt(tx, taskId));
  return earlier ? pieceOf(earlier) : null;
}

async function firstUnmerged(tx: Db, piece: string): Promise<string> {
  return (await isMerged(tx, piece)) ? firstUnmerged(tx, pieceAfter(piece)) : piece;
}

/** `run` has just ended, and has its results. */
export async function noteOutcome(tx: Db, run: StoredRun): Promise<void> {
  const { spec, outcome, nodeId, commit } = run;
  if (spec.type === 'landing' && outcome === 'landed') await recordOutcome(tx, deliveredBy(run), 'merged');
  const verdict = verdictOf(run);
  if (!verdict || !nodeId) return;

  if (spec.type === 'human' && spec.offer) {
    // A batch's approval judges its items together, on a commit that no agent left.
    const rejected = outcome === 'reject' ? (Decided.safeParse(run.output).data?.items ?? []) : [];
    const visitIds = rejected.map(({ runId }) => runId);
    await markItemsRejected(tx, visitIds, nodeId);
  } else if (commit) {
    const note = verdict === 'rejected' ? markRejected : withdrawRejection;
    await note(tx, await findAuthors(tx, run, commit), nodeId);
  }
}

/** The agents before `later` that answer for a commit. For a reused one, that is its original. */
async function findAuthors(tx: Db, later: StoredRun, commit: string): Promise<string[]> {
  const { rootRunId, position } = later;
  const agents = await loadRuns(tx, { rootRunId, kind: 'agent', commit, position: { lt: position } });
  const ids = [];
  for (const agent of agents.filter(answersForCommit)) {
    ids.push(agent.reusedFromRunId ?? agent.id);
    const behind = commitBehindScript(agent);
    if (behind) ids.push(...(await findAuthors(tx, agent, behind)));
  }
  return ids;
}
