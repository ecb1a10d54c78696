// What a person may do to one item of a batch.
import type { ItemState } from './batch';

export function mayCancel(state: ItemState): boolean {
  return ['waiting', 'working', 'asking', 'ready'].includes(state);
}

/** A retry starts over. An item that is blocked goes on by itself, once what it needs is ready. */
export function mayRetry(state: ItemState): boolean {
  return ['failed', 'unchanged', 'left_out'].includes(state);
}

/** Whether a message makes its agent go on from the work that it has left. */
export function maySendBack(state: ItemState): boolean {
  return mayRetry(state) || state === 'ready' || state === 'published';
}
