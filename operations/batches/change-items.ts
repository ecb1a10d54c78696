// Whatever is asked of a batch's items adds rows: to the batch while it is open, and after its end to a successor.
import { conflict, notFound, type Refusal } from '../../domain/common/refusal';
import type { Run } from '../../domain/run/run';
import type { BatchSpec } from '../../domain/run/spec';
import { ofType, type StoredRun } from '../../domain/run/stored';
import { withNeeds } from '../../domain/workflow/needs';
import { loadItemRows, lockLatestBatch, recordRequest } from '../../store/batch-items';
import type { Db } from '../../store/database';
import { setWakeDue } from '../../store/run-state';
import { readRun } from '../../store/runs';
import { admitSteering } from '../policy/admit';
import { acceptRun, findAccepted, hashOf, lockKey, type Requester } from '../runs/accept';
import { tellTemporal } from '../runs/tell-temporal';
import type { Services } from '../services';
import type { Batch } from './enter-item';
import { recordChoice } from './item-rows';
import { type ItemStanding, readItems } from './read';
import { planSuccessor, takeOver } from './successor';
import { findTakenUp } from './taken-up';

export interface ItemsChange {
  keys: string[];
  /** Is called for each of the keys, with the batch that takes the row. */
  add: (batch: Batch, key: string) => Promise<StoredRun>;
  /** For a successor. */
  spec?: Partial<BatchSpec>;
  /** The requester reviews finished work, and so may still approve it. */
  keepsStarters?: boolean;
}

/** Decides under the lock of the latest batch, and refuses what its items' states do not allow. */
export type ChangePlan = (tx: Db, batch: Batch, items: ItemStanding[]) => ItemsChange | Promise<ItemsChange>;

const NEVER_STARTED = 'The batch before this one never started it';
const TAKEN_UP = 'Another run has taken it up';

/** Another request has just started the successor. */
class Overtaken extends Error {}

/** Returns the batch that has the new rows. They are final whether or not a worker runs. */
export async function changeItems(
  services: Services,
  requester: Requester,
  { batchId, request }: { batchId: string; request: unknown },
  plan: ChangePlan,
): Promise<Run> {
  const { db, temporal } = services;
  const openId = await db.$transaction((tx) => addToOpenBatch(tx, requester, batchId, request, plan));
  if (openId) {
    await tellTemporal(services, openId, temporal.wake(openId));
    return readRun(db, requester, openId);
  }
  try {
    return await acceptRun(services, requester, request, async (tx) => {
      const batch = await lockLatestBatch(tx, batchId);
      if (!batch.finishedAt) throw new Overtaken();
      const items = await readItems(tx, batch.id);
      const change = await plan(tx, batch, items);
      const taken = await findTakenUp(tx, batch, items);
      refuseIfTakenUp(taken, change.keys);
      const fill = (run: StoredRun): Promise<void> =>
        fillSuccessor(tx, ofType(run, 'batch'), { batch, items, change, taken, by: requester.name });
      const keepsStarters = !steers(requester, change);
      return { ...(await planSuccessor(tx, batch, change.spec)), fill, keepsStarters };
    });
  } catch (error) {
    if (!(error instanceof Overtaken)) throw error;
    return changeItems(services, requester, { batchId, request }, plan);
  }
}

/** Returns the batch that has taken the request, now or earlier. */
async function addToOpenBatch(
  tx: Db,
  requester: Requester,
  batchId: string,
  request: unknown,
  plan: ChangePlan,
): Promise<string | undefined> {
  const { idempotencyKey } = requester;
  if (idempotencyKey) await lockKey(tx, requester, idempotencyKey);
  const earlier = await findAccepted(tx, requester, request);
  if (earlier) return earlier.rootRunId;

  const batch = await lockLatestBatch(tx, batchId);
  if (batch.finishedAt) return undefined;
  if (batch.cancelRequestedAt) throw conflict('The batch is being cancelled. Ask again once it has ended.');
  const change = await plan(tx, batch, await readItems(tx, batch.id));
  if (steers(requester, change)) await admitSteering(tx, batch, requester.name);
  let row: StoredRun | undefined;
  for (const key of change.keys) row = await change.add(batch, key);
  if (row && idempotencyKey) {
    await recordRequest(tx, row.id, { idempotencyKey, requestHash: hashOf(request) });
  }
  await setWakeDue(tx, [batch.id], true);
  return batch.id;
}

/** What comes from a forge is a review, a failed check or a moved base. */
function steers({ userId }: Requester, { keepsStarters }: ItemsChange): boolean {
  return userId !== null && !keepsStarters;
}

function refuseIfTakenUp(taken: Map<string, string>, keys: string[]): void {
  for (const [key, where] of taken) {
    if (keys.includes(key)) throw conflict(`The item ${key} has been taken up elsewhere. ${where}`);
  }
}

interface Succession {
  batch: Batch;
  items: ItemStanding[];
  change: ItemsChange;
  taken: Map<string, string>;
  by: string;
}

/**
 * What the earlier batch never started is not started now, unless it is asked for, needed, or was only blocked.
 * What it had ready is offered again, unless that has been taken up elsewhere.
 */
async function fillSuccessor(
  tx: Db,
  successor: Batch,
  { batch, items, change, taken, by }: Succession,
): Promise<void> {
  await takeOver(tx, successor, batch);
  const wanted = withNeeds(items, change.keys);
  for (const { key } of items.filter(({ state }) => state === 'left_out')) {
    const last = (await loadItemRows(tx, successor.id, key)).at(-1);
    const staysUnstarted = !wanted.has(key) && (!last || last.outcome === 'retry');
    const comment = taken.has(key) ? TAKEN_UP : staysUnstarted && NEVER_STARTED;
    if (comment) await recordChoice(tx, successor, key, { outcome: 'cancel', decidedBy: by, comment });
  }
  for (const key of change.keys) await change.add(successor, key);
}

export function standingOf(items: ItemStanding[], key: string): ItemStanding {
  const item = items.find((each) => each.key === key);
  if (!item) throw notFound('item', key);
  return item;
}

const WHY_NOT: Record<ItemStanding['state'], string> = {
  waiting: 'waits for its turn',
  working: 'is still being worked on',
  asking: 'waits for the answer to its question',
  ready: 'is ready',
  unchanged: 'has ended without a change',
  failed: 'has failed',
  blocked: 'is blocked by an item that it needs',
  left_out: 'has been left out',
  published: 'is in a pull request',
  landed: 'has landed',
};

/** `verb` is what cannot be done to it, such as `retried`. */
export function cannotBe(verb: string, { key, state }: ItemStanding): Refusal {
  return conflict(`The item ${key} ${WHY_NOT[state]}, so it cannot be ${verb}.`);
}
