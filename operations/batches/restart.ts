// A restart is a new batch, which takes the items that have not landed away from the one before it.
import { conflict } from '../../domain/common/refusal';
import type { Run } from '../../domain/run/run';
import { findRestart, lockLatestBatch } from '../../store/batch-items';
import type { Db } from '../../store/database';
import { startAfresh } from '../handover/start';
import { findAccepted, type Requester } from '../runs/accept';
import type { Services } from '../services';
import type { Batch } from './enter-item';
import { readItems } from './read';

export async function restartBatch(
  services: Services,
  requester: Requester,
  batchId: string,
  start: { ref?: string | null },
): Promise<Run> {
  const { db } = services;
  const request = ['restart-batch', batchId, start];
  const accepted = await findAccepted(db, requester, request);
  if (accepted) return accepted;

  const batch = await db.$transaction((tx) => lockPresent(tx, batchId));
  const { id, spec, status, finishedAt } = batch;
  if (!finishedAt) {
    const which = id === batchId ? 'The batch' : `Its successor, run ${id},`;
    throw conflict(`${which} is still ${status}. Wait for it, or cancel it.`).withSteps({
      action: 'cancel',
      runId: id,
    });
  }
  const landed = (await readItems(db, id)).filter(({ state }) => state === 'landed');
  const isLeft = (key: string): boolean => !landed.some((each) => each.key === key);
  const items = spec.items
    .filter(({ key }) => isLeft(key))
    .map((each) => ({ ...each, needs: each.needs.filter(isLeft) }));
  if (items.length === 0) throw conflict('Every item of the batch has landed.');

  const { kind = 'manual', context } = requester.origin ?? {};
  const restarter = { ...requester, origin: { kind, context: { ...context, restartOfBatchId: id } } };
  const check = async (tx: Db): Promise<void> => {
    const present = await lockPresent(tx, id);
    if (present.id !== id) throw conflict(`The batch has just been continued, as run ${present.id}.`);
  };
  return startAfresh(services, restarter, batch, { ...spec, ...start, items }, { request, check });
}

/** The last of the batch's successors and restarts. */
async function lockPresent(tx: Db, batchId: string): Promise<Batch> {
  const batch = await lockLatestBatch(tx, batchId);
  const restart = await findRestart(tx, batch);
  if (restart && restart.type !== 'batch') {
    throw conflict('The batch was restarted, and that run has been deleted. Hand the items over again.');
  }
  return restart ? lockPresent(tx, restart.id) : batch;
}
