// What a batch's step needs from git, which works without the tree's lock.
import { isDeepStrictEqual } from 'node:util';
import type { MoveOf } from '../../domain/batch/moves';
import { RunFault, TryAgain } from '../../domain/run/failure';
import { ofType } from '../../domain/run/stored';
import { resolveRef } from '../../integrations/git/remote';
import { appendOnce } from '../../store/events';
import { loadRoot, loadRun } from '../../store/runs';
import { findUpstream } from '../../store/upstreams';
import type { Services } from '../services';
import { storePrefix, storeSentBack } from '../work/combine';
import { remoteOf } from '../work/repository';

export type MoveWithGit = MoveOf<'verify' | 'sendBack'>;

/** Such a move, once its commits have been stored. */
export type StoredMove =
  MoveOf<'verify'> | (MoveOf<'sendBack'> & { start: Awaited<ReturnType<typeof storeSentBack>> });

export async function storeCommits(
  services: Services,
  move: MoveWithGit,
  signal: AbortSignal,
): Promise<StoredMove> {
  const combination = ofType(await loadRun(services.db, move.combinationId), 'combine');
  if (move.type === 'sendBack') {
    return { ...move, start: await storeSentBack(services, combination, move.key, signal) };
  }
  await storePrefix(services, combination, move.commit, signal);
  return move;
}

export function isStoredFor(move: MoveWithGit, stored?: StoredMove): stored is StoredMove {
  return isDeepStrictEqual({ ...stored, ...move }, stored);
}

/** Undefined while the remote cannot be read. That must not end the batch, and with it a night's work. */
export async function lookUpHead(
  services: Services,
  runId: string,
  epoch: number,
  signal: AbortSignal,
): Promise<string | undefined> {
  const { db } = services;
  const batch = ofType(await loadRoot(db, { rootRunId: runId }), 'batch');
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
