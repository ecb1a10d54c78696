// What the rules of a batch work from.
import type { BatchRows, VerificationRow } from './rows';
import { mayBegin, type Standing } from './standings';

/** One less than an engine has slots at least, which leaves one for verifications and for other runs. */
const DEFAULT_CONCURRENCY = 3;

export interface Moment {
  rows: BatchRows;
  items: Standing[];
  now: number;
  /** The commit that the base branch is at, if it has just been looked up. */
  head?: string;
}

export interface Situation extends Moment {
  /** The latest, which has its verdict. */
  base: VerificationRow;
}

/** How many more items may be at work. One that asks takes no room. */
export function roomLeft({ rows, items }: Moment): number {
  const working = items.filter(({ state }) => state === 'working');
  return Math.max((rows.concurrency ?? DEFAULT_CONCURRENCY) - working.length, 0);
}

/** Whether no item is working, or is about to. */
export function isQuiet({ items }: Moment): boolean {
  return !items.some((item) => item.state === 'working' || mayBegin(item));
}
