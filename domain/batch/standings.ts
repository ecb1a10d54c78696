// Each item's state and its reason, from the rows of the batch.
import { shorten } from '../common/text';
import { isFinal } from '../run/status';
import { formatUsd } from '../usage/budget';
import { withNeeds } from '../workflow/needs';
import type { ItemState } from './batch';
import { affordableItems } from './budget';
import { deliveryByVisit, fateOf, openDeliveries, requestToRenew } from './deliveries';
import {
  approvalsOf,
  type BatchRows,
  isMending,
  isOpen,
  isVisit,
  type ItemHead,
  type ItemRow,
  type LandingRow,
  landingsOf,
  type Row,
  rowsOfItem,
  type Visit,
} from './rows';

interface Verdict {
  state: ItemState;
  reason?: string;
  leftOutBy?: string | null;
  landing?: LandingRow;
}

export interface Standing extends ItemHead, Verdict {
  /** Its latest. */
  visit?: Visit;
  /** Whether all that it needs, directly or not, is there to build on. */
  hasNeeds: boolean;
}

/** An item with work that is not on the base branch yet. */
export type Finished = Standing & { visit: Visit };

const MAX_QUOTED = 500;

export function isLost({ state }: Verdict): boolean {
  return state === 'failed' || state === 'blocked' || state === 'left_out';
}

export function isPending({ state }: Verdict): boolean {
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
  const delivered = deliveryByVisit(rows);
  const refused = refusalByVisit(rows);
  const items = rows.items.map((item): Standing => {
    const own = rowsOfItem(rows, item.key);
    const visit = own.findLast(isVisit);
    const verdict = visit
      ? afterVisit(visit, own.at(-1) ?? visit, delivered.get(visit.id), refused.get(visit.id))
      : (afterChoice(own.at(-1)) ?? { state: 'waiting' });
    return { ...item, ...verdict, visit, hasNeeds: true };
  });
  const standings = withNeedsWeighed(rows, withRenewals(rows, items));
  return isFinal(rows.status) ? standings.map((item) => afterTheEnd(rows, item)) : standings;
}

function afterVisit(visit: Visit, last: ItemRow, landing?: LandingRow, refusal?: Row): Verdict {
  if (landing && fateOf(landing) === 'merged') return { state: 'landed', landing };
  const verdict = afterChoice(last) ?? unlessProven(visit);
  if (verdict) return verdict;

  if (refusal && refusal.position > Math.max(last.position, landing?.position ?? 0)) {
    const cause =
      refusal.failure?.message ?? `${refusal.decidedBy ?? 'Somebody'} rejected it. Its work is kept.`;
    return { state: 'left_out', reason: cause, leftOutBy: refusal.decidedBy };
  }
  if (!landing) return { state: 'ready' };
  if (fateOf(landing) === 'open') return { state: 'published', landing };
  return { state: 'left_out', reason: 'Its pull request was closed without being merged.', landing };
}

function afterChoice(last: ItemRow | undefined): Verdict | undefined {
  if (!last || isVisit(last)) return undefined;
  if (last.outcome === 'retry') return { state: 'waiting' };
  const reason =
    last.failure?.message ?? `${last.decidedBy ?? 'Somebody'} cancelled it. Retry it to start over.`;
  return { state: 'left_out', reason, leftOutBy: last.decidedBy };
}

function unlessProven(visit: Visit): Verdict | undefined {
  const { status, outcome, failure, question, cause } = visit;
  if (isOpen(visit)) {
    if (question !== null) return { state: 'asking', reason: shorten(question, MAX_QUOTED) };
    return { state: 'working', reason: cause ? SENT_BACK[cause] : undefined };
  }
  if (failure && isMending(visit)) {
    const trouble = cause === 'clash' ? 'clashes with' : 'fails on top of';
    const reason = `It ${trouble} what comes before it, and could not be mended. ${failure.message}`;
    return { state: 'left_out', reason };
  }
  if (failure) return { state: 'failed', reason: failure.message };
  if (status === 'cancelled')
    return { state: 'left_out', reason: 'It was cancelled. Retry it to start over.' };
  return outcome === 'unchanged' ? { state: 'unchanged', reason: 'Its agent changed nothing.' } : undefined;
}

const SENT_BACK = {
  clash: 'Sent back, since it clashes with what comes before it.',
  together: 'Sent back, since it fails on top of what comes before it.',
  message: 'Sent back with a message.',
  review: 'Sent back by a review of the pull request.',
  checks: "Sent back, since the forge's CI has failed.",
};

/** The approval that rejected a visit's work, or the landing whose pull request was closed while it waited. */
function refusalByVisit(rows: BatchRows): Map<string, Row> {
  const refusals = [
    ...approvalsOf(rows).flatMap((row) => (row.outcome === 'reject' ? { row, ...row.decided } : [])),
    ...landingsOf(rows).flatMap((row) => (row.failure?.code === 'rejected' ? { row, items: row.items } : [])),
  ];
  return new Map(refusals.flatMap(({ row, items = [] }) => items.map(({ runId }) => [runId, row] as const)));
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
  /** For an item that cannot be built on: itself or the need that keeps it so. */
  const obstacles = new Map<string, Standing>();

  return items.map((own) => {
    const inTheWay = own.state === 'landed' ? [] : own.needs.flatMap((need) => obstacles.get(need) ?? []);
    const obstacle = inTheWay.find(isLost) ?? inTheWay[0];
    const item = obstacle ? behind(own, obstacle) : isOutOfMoney ? unlessUnpaid(rows, own) : own;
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

function unlessUnpaid({ budgetUsd, spentUsd }: BatchRows, item: Standing): Standing {
  if (item.state !== 'waiting' || budgetUsd === null) return item;
  const reason = `It did not begin, since the batch has spent ${formatUsd(spentUsd)} of its ${formatUsd(budgetUsd)}, and keeps a share for mending. Retry it once the batch has ended, or hand it over again.`;
  return { ...item, state: 'left_out', reason };
}

function afterTheEnd({ status }: BatchRows, item: Standing): Standing {
  if (!isPending(item)) return item;
  if (item.landing) return { ...item, state: 'published', reason: undefined };
  const ended = status === 'cancelled' ? 'The batch was cancelled' : 'The batch ended';
  const reason = item.visit ? `${ended} before it landed. Its work is kept.` : `${ended} before it began.`;
  return { ...item, state: 'left_out', reason };
}
