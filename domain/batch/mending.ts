// An item that clashes, or fails only with others, goes back to its agent a bounded number of times.
import type { Finding } from '../proof/output';
import { failure } from '../run/failure';
import { onBase } from './base';
import type { Combined } from './combinations';
import { deliveriesOf } from './deliveries';
import type { Move } from './moves';
import { named } from './named';
import { type BatchRows, isMending, isVisit, rowsOfItem } from './rows';
import { roomLeft, type Situation } from './situation';
import type { Finished } from './standings';

const MAX_MENDS = 3;

export function describeClash({ key, files }: Combined['output']['clashes'][number]): string {
  return `${key} clashes with what comes before it${files.length > 0 ? `, in ${named(files)}` : ''}`;
}

/** Git marks no clash in a binary or a deleted file. It keeps one side, and the proof cannot tell. */
export function unresolvedLines(names: string[]): Omit<Finding, 'key'>[] {
  const text = 'This clashed with what comes before it, and its agent changed nothing';
  const detail = 'In these files, the change of one side is lost.';
  return names.length > 0 ? [{ level: 'warning', text, detail, names }] : [];
}

/**
 * For the first of `items` that clashes. Items that clash in the same file are mended one after the other: side by side,
 * they would only clash with each other next.
 */
export function mendClash(situation: Situation, combined: Combined, items: Finished[]): Move | undefined {
  if (roomLeft(situation) === 0) return undefined;
  const keys = new Set(items.map(({ key }) => key));
  const working = new Set(situation.items.filter(({ state }) => state === 'working').map(({ key }) => key));
  const { clashes } = combined.output;
  const taken = new Set(clashes.flatMap(({ key, files }) => (working.has(key) ? files : [])));
  const clash = clashes.find(({ key, files }) => keys.has(key) && !files.some((file) => taken.has(file)));
  return clash && mend(situation, combined, { key: clash.key, why: describeClash(clash) });
}

/** A culprit does not wait for room, since all the other finished items wait for it to leave. */
export function mend(
  situation: Situation,
  combined: Combined,
  blamed: { key: string; why: string; verificationId?: string },
): Move {
  const { key, why, verificationId } = blamed;
  const mends = mendsOf(situation.rows, key);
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
  return { type: 'sendBack', ...blamed, combinationId: combined.id, ...onBase(situation) };
}

/** Since somebody last asked for work on the item, or it was published. */
function mendsOf(rows: BatchRows, key: string): number {
  const own = rowsOfItem(rows, key);
  const asked = own.findLast((row) => !isVisit(row) || !isMending(row));
  const published = deliveriesOf(rows).findLast(({ items }) => items.some((item) => item.key === key));
  const since = Math.max(asked?.position ?? 0, published?.position ?? 0);
  const earlier = new Set(own.filter(({ position }) => position <= since).map(({ id }) => id));
  return new Set(own.map(({ id }) => id).filter((id) => !earlier.has(id))).size;
}
