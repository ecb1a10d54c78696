// An item that clashes, or fails only with others, goes back to its agent a bounded number of times.
import { someOf } from '../common/text';
import { failure } from '../run/failure';
import { onBase, type Situation } from './base';
import type { Combined } from './combinations';
import type { Move } from './moves';
import { isMending, isVisit, rowsOfItem } from './rows';
import type { Finished } from './standings';

export const MAX_MENDS = 3;

/** As many as the smallest engine has slots, less one for verifications and other people's runs. */
export const DEFAULT_CONCURRENCY = 3;

const MAX_NAMED = 5;

/** How many more items may be at work. One that asks takes no room. */
export function roomLeft({ rows, items }: Situation): number {
  const working = items.filter(({ state }) => state === 'working');
  return Math.max((rows.concurrency ?? DEFAULT_CONCURRENCY) - working.length, 0);
}

export function named(names: string[]): string {
  return someOf(names.slice(0, MAX_NAMED), names.length);
}

export function describeClash({ key, files }: Combined['output']['clashes'][number]): string {
  return `${key} clashes with what comes before it${files.length > 0 ? `, in ${named(files)}` : ''}`;
}

/**
 * For the first of `items` that clashes. Items that clash in the same file are mended one after the other: side by side,
 * they would only clash with each other next.
 */
export function mendClash(situation: Situation, combined: Combined, items: Finished[]): Move | undefined {
  const keys = new Set(items.map(({ key }) => key));
  const working = new Set(situation.items.filter(({ state }) => state === 'working').map(({ key }) => key));
  const { clashes } = combined.output;
  const taken = new Set(clashes.flatMap(({ key, files }) => (working.has(key) ? files : [])));
  const clash = clashes.find(({ key, files }) => keys.has(key) && !files.some((file) => taken.has(file)));
  return clash && mend(situation, combined, { key: clash.key, why: describeClash(clash) });
}

/** Undefined while there is no room for it. */
export function mend(
  situation: Situation,
  combined: Combined,
  blamed: { key: string; why: string; verificationId?: string },
): Move | undefined {
  const { key, why, verificationId } = blamed;
  const rows = rowsOfItem(situation.rows, key);
  const mends = rows.length - 1 - rows.findLastIndex((row) => !isVisit(row) || !isMending(row));
  if (mends >= MAX_MENDS) {
    const cause = `${why}, though it was sent back ${mends} times`;
    const advice = 'Its work is kept. Retry it once the others have landed, or tell its agent what to do.';
    const code = verificationId ? 'command_failed' : 'merge_conflict';
    return {
      type: 'leaveOut',
      key,
      originCommit: combined.originCommit,
      failure: failure(code, cause, advice),
    };
  }
  if (roomLeft(situation) === 0) return undefined;
  return { type: 'sendBack', ...blamed, combinationId: combined.id, ...onBase(situation) };
}
