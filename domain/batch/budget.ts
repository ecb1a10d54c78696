// How a batch spends its budget, so that a tight one finishes some items and does not starve all.
import { sum } from '../common/sum';
import { isUsedUp } from '../usage/budget';
import { type BatchRows, isOpen, isOwn, isVisit, rowsOfItem } from './rows';

/** Only an agent that was sent back may spend this part. */
const KEPT_FOR_MENDING = 0.2;

/** Until an item is finished, only the first that is at work may spend this part. */
const KEPT_FOR_THE_FIRST = 0.5;

/** What an item is taken to cost until one has finished. */
const ASSUMED_USD = 5;

export interface Spender {
  /** By the batch, by a person, or by the item's own proof. */
  isSentBack: boolean;
  /** No item is finished yet, and one that began before this one is still at work. */
  isBehindTheFirst: boolean;
  /** No item is finished yet, so there is none to mend, and the budget had stopped one before this one began. */
  isLastChance: boolean;
}

/** What the whole tree may have spent when this item's agent is stopped. */
export function limitFor(budgetUsd: number, spender: Partial<Spender>): number {
  if (spender.isSentBack) return budgetUsd;
  if (spender.isBehindTheFirst) return budgetUsd * (1 - KEPT_FOR_THE_FIRST);
  return spender.isLastChance ? budgetUsd : budgetUsd * (1 - KEPT_FOR_MENDING);
}

/** How many more items can begin now and be expected to finish. */
export function affordableItems(rows: BatchRows): number {
  const { budgetUsd, spentUsd } = rows;
  if (budgetUsd === null) return Infinity;
  const visits = rows.items.flatMap(({ key }) => rowsOfItem(rows, key).filter(isVisit).filter(isOwn));
  // One that changed nothing says nothing of what work costs.
  const finished = visits.filter(({ outcome }) => outcome === 'succeeded');
  const isNoneFinished = finished.length === 0;
  const isLastChance = isNoneFinished && visits.some(({ failure }) => failure?.code === 'budget_exceeded');
  const limitAlone = limitFor(budgetUsd, { isLastChance });
  if (isUsedUp(spentUsd, limitAlone)) return 0;

  const costs = finished.filter(({ cause }) => !cause).map(({ costUsd }) => costUsd);
  const mean = costs.length > 0 ? sum(costs) / costs.length : undefined;
  const expected = mean ?? ASSUMED_USD;
  const open = visits.filter(isOpen);
  const promised = sum(open.map(({ costUsd }) => Math.max(expected - costUsd, 0)));
  const free = limitFor(budgetUsd, { isBehindTheFirst: isNoneFinished }) - spentUsd - promised;
  // Costs vary, so an item that would have the rest to itself is worth trying with less.
  const mayTryAlone =
    open.every(({ question }) => question !== null) && limitAlone - spentUsd >= (mean ?? 0) / 2;
  return Math.max(Math.floor(free / expected), mayTryAlone ? 1 : 0);
}
