// Each item's state and its reason, from the rows of the batch.
import { isFinal } from '../run/status';
import { formatUsd } from '../usage/budget';
import { withNeeds } from '../workflow/needs';
import { affordableItems } from './budget';
import { openDeliveries, requestToRenew } from './deliveries';
import { type OwnState, ownStates } from './own-state';
import { type BatchRows, endedAt, type ItemHead, type Visit } from './rows';

export interface Standing extends ItemHead, OwnState {
  /** Whether all that it needs, directly or not, is there to build on. */
  hasNeeds: boolean;
}

/** An item with work that is not on the base branch yet. */
export type Finished = Standing & { visit: Visit };

export function isLost({ state }: OwnState): boolean {
  return state === 'failed' || state === 'blocked' || state === 'left_out';
}

export function isPending({ state }: OwnState): boolean {
  return state === 'waiting' || state === 'working' || state === 'asking' || state === 'ready';
}

export function isReady(item: Standing): item is Finished {
  return item.state === 'ready';
}

/** Whether its patch can be put together with others. */
export function hasPatch(item: Standing): item is Finished {
  return item.hasNeeds && (item.state === 'ready' || item.state === 'published');
}

export function mayBegin({ state, hasNeeds }: Standing): boolean {
  return state === 'waiting' && hasNeeds;
}

/** The patches of those items and of all that they need, in order. */
export function patchesWithNeeds(items: Standing[], keys: string[]): Finished[] {
  const offBase = items.filter(({ state }) => state !== 'landed');
  const wanted = withNeeds(offBase, keys);
  return items.filter(hasPatch).filter(({ key }) => wanted.has(key));
}

export function standingsOf(rows: BatchRows): Standing[] {
  const ownStateOf = ownStates(rows);
  const items = rows.items.map((item) => ({ ...item, ...ownStateOf(item.key), hasNeeds: true }));
  const standings = withNeedsWeighed(rows, withRenewals(rows, items));
  return isFinal(rows.status) ? standings.map((item) => afterTheEnd(rows, item)) : standings;
}

/** The items of a pull request that is to be pushed again are ready, unless it has to wait for one of them. */
function withRenewals(rows: BatchRows, items: Standing[]): Standing[] {
  const pending = new Set(items.filter(isPending).map(({ key }) => key));
  const renewed = new Set(
    openDeliveries(rows)
      .filter(
        (landing) => requestToRenew(rows, landing) && !landing.items.some(({ key }) => pending.has(key)),
      )
      .flatMap((landing) => landing.items.map(({ key }) => key)),
  );
  return items.map((item) =>
    item.state === 'published' && renewed.has(item.key) ? { ...item, state: 'ready' } : item,
  );
}

/** One pass is enough, since each item comes after those that it needs. */
function withNeedsWeighed(rows: BatchRows, items: Standing[]): Standing[] {
  const isOutOfMoney = !items.some(({ state }) => state === 'working') && affordableItems(rows) === 0;
  const spentAt = Math.max(0, ...items.map(({ visit }) => (visit && endedAt(visit)) ?? 0));
  /** For an item that cannot be built on: itself or the need that keeps it so. */
  const obstacles = new Map<string, Standing>();

  return items.map((own) => {
    const inTheWay = own.state === 'landed' ? [] : own.needs.flatMap((need) => obstacles.get(need) ?? []);
    const obstacle = inTheWay.find(isLost) ?? inTheWay[0];
    const item = obstacle ? behind(own, obstacle) : isOutOfMoney ? unlessUnpaid(rows, own, spentAt) : own;
    const isItsOwn = item.state !== 'blocked' && isLost(item);
    const isUnfinished = isPending(item) && item.state !== 'ready';
    const found = isItsOwn ? item : (obstacle ?? (isUnfinished ? item : undefined));
    if (found) obstacles.set(item.key, found);
    return item;
  });
}

function behind(own: Standing, obstacle: Standing): Standing {
  const item = { ...own, hasNeeds: false };
  const wouldGoOn = own.state === 'waiting' || own.state === 'ready';
  if (!isLost(obstacle)) {
    return wouldGoOn ? { ...item, state: 'waiting', reason: `Waits for ${obstacle.key}.` } : item;
  }
  // It may have changed nothing only because its need had done the job.
  if (!wouldGoOn && own.state !== 'unchanged') return item;
  const fate = obstacle.state === 'failed' ? 'has failed' : 'was left out';
  const reason = `It needs ${obstacle.key}, which ${fate}. It goes on once that is ready.`;
  return { ...item, state: 'blocked', reason };
}

function unlessUnpaid({ budgetUsd, spentUsd }: BatchRows, item: Standing, spentAt: number): Standing {
  if (item.state !== 'waiting' || budgetUsd === null) return item;
  const reason = `It did not begin, since the batch has spent ${formatUsd(spentUsd)} of its ${formatUsd(budgetUsd)}, and keeps a share for mending. Retry it once the batch has ended, or hand it over again.`;
  return { ...item, state: 'left_out', reason, leftOutAt: spentAt };
}

function afterTheEnd({ status, stall, finishedAt }: BatchRows, item: Standing): Standing {
  if (!isPending(item)) return item;
  if (item.landing) return { ...item, state: 'published', reason: undefined };
  const ended = status === 'cancelled' ? 'The batch was cancelled' : 'The batch ended';
  const reason = item.visit ? `${ended} before it landed. Its work is kept.` : `${ended} before it began.`;
  return { ...item, state: 'left_out', reason: stall ? `${reason} ${stall}` : reason, leftOutAt: finishedAt };
}
