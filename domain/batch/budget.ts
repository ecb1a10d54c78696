// How a batch spends its budget, so that a tight one finishes some items and does not starve all.
import { isUsedUp } from '../usage/budget';
import { type BatchRows, isOpen, isOwn, isVisit, rowsOfItem } from './rows';

/** Only an item that was sent back may spend this part. */
const KEPT_FOR_MENDING = 0.2;

/** Until an item is finished, only the first that is at work may spend this part. */
const KEPT_FOR_THE_FIRST = 0.5;

/** What an item is taken to cost until one has finished. */
const ASSUMED_USD = 5;

export interface Spender {
  isSentBack: boolean;
  /** No item is finished yet, and one that began before this one is still at work. */
  isBehindTheFirst: boolean;
}

/** What the whole tree may have spent when this item's agent is stopped. */
export function limitFor(budgetUsd: number, { isSentBack, isBehindTheFirst }: Spender): number {
  if (isSentBack) return budgetUsd;
  return budgetUsd * (1 - (isBehindTheFirst ? KEPT_FOR_THE_FIRST : KEPT_FOR_MENDING));
}

/** How many more items can begin now and be expected to finish. */
export function affordableItems(rows: BatchRows): number {
  if (rows.budgetUsd === null) return Infinity;
  const limit = limitFor(rows.budgetUsd, { isSentBack: false, isBehindTheFirst: false });
  if (isUsedUp(rows.spentUsd, limit)) return 0;

  const visits = rows.items.flatMap(({ key }) => rowsOfItem(rows, key).filter(isVisit).filter(isOwn));
  const finished = visits.filter(({ cause, status }) => !cause && status === 'succeeded');
  const mean =
    finished.length > 0 ? sum(finished.map(({ costUsd }) => costUsd)) / finished.length : undefined;
  const expected = mean ?? ASSUMED_USD;
  const open = visits.filter(isOpen);
  const left = limit - rows.spentUsd;
  const free = left - sum(open.map(({ costUsd }) => Math.max(expected - costUsd, 0)));
  // Costs vary, so an item that would have the rest to itself is worth trying with less.
  const mayTryAlone = open.every(({ question }) => question !== null) && left >= (mean ?? 0) / 2;
  return Math.max(Math.floor(free / expected), mayTryAlone ? 1 : 0);
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
