// How a batch ends, by what has become of its items.
import { type Failure, failure } from '../run/failure';
import { CANCELLED, failedWith, SUCCEEDED } from '../run/status';
import type { RunEnd } from '../run/stored';
import { ItemState } from './batch';
import { type BatchRows, isOwn, landingsOf } from './rows';
import { isLost, standingsOf } from './standings';

/** `stall` is why it cannot go on, if items are still pending. */
export function endOfBatch(rows: BatchRows, stall?: Failure): RunEnd {
  const items = standingsOf({ ...rows, status: 'failed' });
  const message = describeStates(items);
  const lost = items.filter(isLost);

  const misfortune = landingsOf(rows).find((row) => isOwn(row) && row.outcome === 'landed' && row.failure);
  if (misfortune?.failure) return { ...failedWith(misfortune.failure), message };
  if (rows.isCancelled) return { ...CANCELLED, message };
  if (items.every(({ state }) => state === 'unchanged')) {
    return { ...SUCCEEDED, outcome: 'unchanged', message };
  }
  if (lost.length === 0 && !stall) return { ...SUCCEEDED, message };
  if (lost.length > 0 && lost.length < items.length) {
    const why = stall && { message: `${message}. ${stall.message}`, output: { stall: stall.message } };
    return { ...SUCCEEDED, outcome: 'partial', message, ...why };
  }
  if (stall) return { ...failedWith(stall), message };
  if (lost.every(({ state, leftOutBy }) => leftOutBy ?? state === 'blocked')) {
    return { ...CANCELLED, message };
  }
  const advice = 'Each item says why, and can be retried by itself.';
  return { ...failedWith(failure('branches_failed', `No item has landed: ${message}`, advice)), message };
}

/** Such as "17 landed, 2 failed, 1 left out". */
export function describeStates(items: { state: ItemState }[]): string {
  const order: ItemState[] = ['landed', 'published', ...ItemState.exclude(['landed', 'published']).options];
  return order
    .map((state) => ({ state, count: items.filter((item) => item.state === state).length }))
    .filter(({ count }) => count > 0)
    .map(({ state, count }) => `${count} ${state.replace('_', ' ')}`)
    .join(', ');
}
