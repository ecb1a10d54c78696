// A batch keeps no state of its own: domain/batch/plan.ts names its next moves, and this carries them out.
import type { MoveOf } from '../../domain/batch/moves';
import { nextMoves } from '../../domain/batch/plan';
import { basesOf, type BatchRows, isOpen, landingsOf } from '../../domain/batch/rows';
import { isFinal, type RunStatus } from '../../domain/run/status';
import { ofType, type StoredRun } from '../../domain/run/stored';
import { lockBatch } from '../../store/batches';
import { loadNodes } from '../../store/children';
import type { Db } from '../../store/database';
import { insertReport } from '../../store/reports';
import { setWakeDue } from '../../store/run-state';
import { loadRoot, loadRun } from '../../store/runs';
import { activateRun, cancelRuns, endRun } from '../runs/lifecycle';
import { type Progress, startAndWait } from '../runs/progress';
import { tellTemporal } from '../runs/tell-temporal';
import type { Services } from '../services';
import { openSource } from '../work/source';
import { enterChild } from './enter-child';
import { isStoredFor, lookUpHead, storeCommits, type StoredMove } from './groundwork';
import { readRows } from './read';
import { reportItemsSoFar } from './report-items';

/** Keeps the tree's lock short while many items begin. */
const ENTRIES_AT_ONCE = 25;

const LOOK_AGAIN_MS = 20_000;

/**
 * What git has found or stored for this step, which it does without the lock. The moves are then planned again under
 * the lock, so nothing is done that another worker, or a person, has made wrong meanwhile.
 */
interface Groundwork {
  hasOrigin?: true;
  head?: { commit: string; epoch: number };
  stored?: StoredMove;
}

type Step =
  | { type: 'finished'; status: RunStatus }
  | { type: 'begin' }
  | { type: 'entered' }
  | { type: 'lookUp'; epoch: number }
  | MoveOf<'verify' | 'sendBack' | 'cancel' | 'wait'>;

/** Makes every move that is due, and names the unfinished children that were created after `after`. */
export async function advanceBatch(
  services: Services,
  runId: string,
  after: number,
  signal: AbortSignal,
): Promise<Progress> {
  const { db, temporal } = services;
  const ground: Groundwork = {};
  for (;;) {
    signal.throwIfAborted();
    const step = await db.$transaction((tx) => takeStep(tx, runId, ground));
    switch (step.type) {
      case 'finished':
        return { finished: step.status };
      case 'begin':
        await (await openSource(services, await loadRun(db, runId), signal))[Symbol.asyncDispose]();
        ground.hasOrigin = true;
        break;
      case 'lookUp': {
        const commit = await lookUpHead(services, runId, step.epoch, signal);
        if (!commit) return startAndWait(db, runId, after, Date.now() + LOOK_AGAIN_MS);
        ground.head = { commit, epoch: step.epoch };
        break;
      }
      case 'verify':
      case 'sendBack':
        ground.stored = await storeCommits(services, step, signal);
        break;
      case 'cancel':
        await Promise.all(step.rows.map(({ id }) => tellTemporal(services, id, temporal.cancel(id))));
        break;
      case 'entered':
        break;
      case 'wait':
        return startAndWait(db, runId, after, step.until);
    }
  }
}

/** Carries out the moves that need only Postgres, or whose groundwork is done. */
async function takeStep(tx: Db, runId: string, { hasOrigin, head, stored }: Groundwork): Promise<Step> {
  await lockBatch(tx, runId);
  await setWakeDue(tx, [runId], false);
  const rows = await readRows(tx, runId);
  if (isFinal(rows.status)) return { type: 'finished', status: rows.status };
  if (rows.status === 'queued') {
    if (!hasOrigin) return { type: 'begin' };
    await activateRun(tx, await loadRun(tx, runId), 'running');
    await insertReport(tx, runId);
  }

  const epoch = epochOf(rows);
  const moves = nextMoves(rows, Date.now(), head?.epoch === epoch ? head.commit : undefined);
  const keys = moves.flatMap((move) => ('key' in move ? move.key : []));
  let batch: StoredRun<'batch'> | undefined;
  const loadBatch = async (): Promise<StoredRun<'batch'>> =>
    (batch ??= ofType(await loadRoot(tx, { rootRunId: runId }, keys), 'batch'));
  for (const move of moves.slice(0, ENTRIES_AT_ONCE)) {
    if (move.type === 'ask' || (move.type === 'wait' && rows.status === 'waiting')) {
      await reportItemsSoFar(tx, runId, rows);
    }
    switch (move.type) {
      case 'wait':
        return move;
      case 'lookUp':
        return { ...move, epoch };
      case 'cancel':
        await cancelRuns(tx, await loadNodes(tx, move.rows), move.reason);
        return move;
      case 'end':
        await endRun(tx, await loadBatch(), move.end);
        return { type: 'finished', status: move.end.status };
      case 'verify':
      case 'sendBack':
        if (!isStoredFor(move, stored)) return move;
        await enterChild(tx, await loadBatch(), rows, stored);
        break;
      default:
        await enterChild(tx, await loadBatch(), rows, move);
    }
  }
  return { type: 'entered' };
}

/** A head that was looked up before the latest base or landing may be older than they are. */
function epochOf(rows: BatchRows): number {
  return basesOf(rows).length + landingsOf(rows).filter((landing) => !isOpen(landing)).length;
}
