// A batch keeps no state of its own: domain/batch/plan.ts names its next moves, and this carries them out.
import { isDeepStrictEqual } from 'node:util';
import type { MoveOf } from '../../domain/batch/moves';
import { nextMoves } from '../../domain/batch/plan';
import { basesOf, type BatchRows, isOpen, landingsOf } from '../../domain/batch/rows';
import { RunFault, TryAgain } from '../../domain/run/failure';
import { isFinal, type RunStatus } from '../../domain/run/status';
import { ofType } from '../../domain/run/stored';
import { resolveRef } from '../../integrations/git/remote';
import { lockBatch } from '../../store/batches';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { insertReport } from '../../store/reports';
import { setWakeDue } from '../../store/run-state';
import { loadRun, loadRuns } from '../../store/runs';
import { findUpstream } from '../../store/upstreams';
import { activateRun, cancelRuns, endRun } from '../runs/lifecycle';
import { type Progress, startAndWait } from '../runs/progress';
import { tellTemporal } from '../runs/tell-temporal';
import type { Services } from '../services';
import { storePrefix, storeSentBack } from '../work/combine';
import { remoteOf } from '../work/repository';
import { openSource } from '../work/source';
import { enterChild, type StoredMove } from './enter-child';
import { readRows } from './read';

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
        await Promise.all(
          step.rows.map(({ ownId }) => tellTemporal(services, ownId, temporal.cancel(ownId))),
        );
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
  let batch;
  for (const move of moves) {
    if (move.type === 'wait') return move;
    if (move.type === 'lookUp') return { ...move, epoch };
    if (move.type === 'cancel') {
      await cancelRuns(
        tx,
        await loadRuns(tx, { id: { in: move.rows.map(({ ownId }) => ownId) } }),
        move.reason,
      );
      return move;
    }
    const needsGit = move.type === 'verify' || move.type === 'sendBack';
    const entry = needsGit ? storedFor(move, stored) : move;
    if (needsGit && !entry) return move;

    batch ??= ofType(await loadRun(tx, runId), 'batch');
    if (entry?.type === 'end') {
      await endRun(tx, batch, entry.end);
      return { type: 'finished', status: entry.end.status };
    }
    if (entry) await enterChild(tx, batch, rows, entry);
  }
  return { type: 'entered' };
}

/** A head that was looked up before the latest base or landing may be older than they are. */
function epochOf(rows: BatchRows): number {
  return basesOf(rows).length + landingsOf(rows).filter((landing) => !isOpen(landing)).length;
}

function storedFor(move: MoveOf<'verify' | 'sendBack'>, stored?: StoredMove): StoredMove | undefined {
  return stored && isDeepStrictEqual({ ...stored, ...move }, stored) ? stored : undefined;
}

async function storeCommits(
  services: Services,
  move: MoveOf<'verify' | 'sendBack'>,
  signal: AbortSignal,
): Promise<StoredMove> {
  const combination = ofType(await loadRun(services.db, move.combinationId), 'combine');
  if (move.type === 'sendBack')
    return { ...move, start: await storeSentBack(services, combination, move.key, signal) };
  await storePrefix(services, combination, move.commit, signal);
  return move;
}

/** Undefined while the remote cannot be read. That must not end the batch, and with it a night's work. */
async function lookUpHead(
  services: Services,
  runId: string,
  epoch: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { db } = services;
  const batch = ofType(await loadRun(db, runId), 'batch');
  const branch = (await findUpstream(db, runId))?.branch ?? batch.spec.ref ?? batch.spec.baseBranch;
  try {
    return (await resolveRef(await remoteOf(services, batch), branch, signal)).commit;
  } catch (error) {
    const fault = error instanceof TryAgain ? error.fault : error;
    if (!(fault instanceof RunFault)) throw error;
    const text = `The base branch cannot be read. The batch waits, and keeps trying. ${fault.failure.message}`;
    await appendOnce(db, runId, `unreadable-${epoch}`, [{ type: 'notice', text }]);
    return undefined;
  }
}
