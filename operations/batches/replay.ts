// A replay of a batch pays only for what is missing: finished work is taken over, and the rest starts over.
import { ItemChanges, mayRetry } from '../../domain/batch/item-actions';
import { conflict, invalid } from '../../domain/common/refusal';
import type { ReplayInput } from '../../domain/run/requests';
import type { Run } from '../../domain/run/run';
import type { StoredRun } from '../../domain/run/stored';
import { findLastVisit, loadItemRows } from '../../store/batch-items';
import type { Db } from '../../store/database';
import { loadRun, readRun } from '../../store/runs';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import { blame } from '../tasks/save';
import { refuseIfScript } from '../workflows/start';
import { cannotBe, changeItems, standingOf } from './change-items';
import { type Batch, enterItem } from './enter-item';
import { findItemOf, type ItemRef, retryItem } from './item-actions';
import { recordChoice, reuseVisit, startLike } from './item-rows';
import type { ItemStanding } from './read';

/** `run` is a batch, or any run in one. A run of an item stands for that item. */
export async function replayInBatch(
  services: Services,
  requester: Requester,
  run: StoredRun,
  { overrides = {}, inputs, fromRunId = run.id }: ReplayInput,
): Promise<Run> {
  const { db } = services;
  if (inputs) throw invalid('inputs', 'is not for a batch');
  const { rootRunId } = await readRun(db, requester, fromRunId).catch(blame('fromRunId'));
  if (rootRunId !== run.rootRunId) throw invalid('fromRunId', 'is not a run of this batch');
  const from = await loadRun(db, fromRunId);
  const item = await findItemOf(db, from);

  const allowed: string[] = ItemChanges.keyof().options.filter((field) => item ?? field !== 'prompt');
  const other = Object.keys(overrides).find((field) => !allowed.includes(field));
  if (other) {
    throw invalid(`overrides.${other}`, `cannot be changed for ${item ? 'an item' : 'a whole batch'}`);
  }
  await refuseIfScript(db, requester, overrides);

  if (!item) return replayBatch(services, requester, run.rootRunId, overrides);
  const proofId = from.input.row ? from.parentRunId : from.type === 'proof' && from.id;
  return proofId
    ? proveAgain(services, requester, item, await loadRun(db, proofId), overrides)
    : retryItem(services, requester, item, overrides);
}

/** The dollars of a budget are the whole batch's. */
function replayBatch(
  services: Services,
  requester: Requester,
  batchId: string,
  overrides: ItemChanges,
): Promise<Run> {
  const request = ['replay', batchId, overrides];
  return changeItems(services, requester, { batchId, request }, (tx, batch, items) => {
    if (!batch.finishedAt) {
      const which = batch.id === batchId ? 'The batch' : `Its successor, run ${batch.id},`;
      throw conflict(`${which} is still ${batch.status}. Wait for it, or retry one of its items.`);
    }
    const again = items.filter(({ state }) => state === 'failed' || state === 'left_out');
    if (again.length === 0) {
      throw conflict('No item of the batch is left to do. Restart it to do the work afresh.');
    }
    const { usd, ...tokens } = overrides.budget ?? {};
    const changes = { ...overrides, budget: Object.keys(tokens).length > 0 ? tokens : undefined };
    return {
      keys: again.map(({ key }) => key),
      add: (successor, key) => takeUpAgain(tx, successor, standingOf(again, key), requester.name, changes),
      spec: usd ? { budgetUsd: usd } : {},
    };
  });
}

/** Finished work is offered again, even if a person rejected or cancelled it, unless its pull request was closed. */
async function takeUpAgain(
  tx: Db,
  batch: Batch,
  { key, pullRequest }: ItemStanding,
  decidedBy: string,
  output: ItemChanges,
): Promise<StoredRun> {
  const rows = await loadItemRows(tx, batch.id, key);
  const last = rows.findLast(({ outcome }) => outcome !== 'cancel');
  return last?.kind === 'workflow' && last.outcome === 'succeeded' && pullRequest?.state !== 'closed'
    ? reuseVisit(tx, batch, last)
    : recordChoice(tx, batch, key, { outcome: 'retry', decidedBy, output });
}

/** A new visit that reuses the agent's work, for a proof that failed through no fault of that work. */
function proveAgain(
  services: Services,
  requester: Requester,
  { batchId, key }: ItemRef,
  proof: StoredRun,
  changes: ItemChanges,
): Promise<Run> {
  const request = ['replay', proof.id, changes];
  return changeItems(services, requester, { batchId, request }, async (tx, latest, items) => {
    const item = standingOf(items, key);
    if (!mayRetry(item.state) && item.state !== 'ready') throw cannotBe('replayed', item);
    const visit = await findLastVisit(tx, latest.id, key);
    if (!visit || (visit.reusedFromRunId ?? visit.id) !== proof.parentRunId) {
      throw conflict(`The item ${key} has been worked on since. Replay its latest run.`);
    }
    const replay = { replayOfRunId: proof.parentRunId, replayPath: [proof.id] };
    return {
      keys: [key],
      add: (batch) => enterItem(tx, batch, key, { ...startLike(visit), replay, changes }),
    };
  });
}
