// The unchanged lines around a file's hunks, which are shown on request.
import type { ChangeData, HunkData } from 'react-diff-view';
import type { FileChange } from './patch';

/** What git puts around a hunk, unless the file ends sooner. */
const GIT_CONTEXT = 3;

/** How many lines of a gap are shown, at its top and at its bottom. */
export type Shown = Record<'top' | 'bottom', number>;

export interface Gap {
  /** That of the hunk below it. */
  index: number;
  /** Unknown at the end of a file that has not been read. */
  hidden: number | undefined;
  heading: string;
}

export type Block = HunkData | Gap;

export function isHunk(block: Block): block is HunkData {
  return 'changes' in block;
}

/** `text` is the new file's lines, once they have been read. */
export function withContext(
  { hunks }: Pick<FileChange, 'hunks'>,
  text: string[] | undefined,
  shown: Partial<Record<number, Shown>>,
): Block[] {
  return [...hunks, undefined].flatMap((hunk, index) => {
    const above = hunks[index - 1]?.changes;
    const last = above?.at(-1);
    const goesOn = !above || (above.length > GIT_CONTEXT && above.slice(-GIT_CONTEXT).every(isUnchanged));
    const [old, start] = last?.type === 'normal' ? [last.oldLineNumber + 1, last.newLineNumber + 1] : [1, 1];
    const end = hunk ? hunk.newStart : text && text.length + 1;
    const size = end === undefined ? undefined : end - start;
    const below = hunk ? [hunk] : [];
    if (!goesOn || (size !== undefined && size <= 0)) return below;

    const gap = { index, hidden: size, heading: hunk?.content ?? '' };
    if (!text || size === undefined) return [gap, ...below];
    const top = Math.min(shown[index]?.top ?? 0, size);
    const bottom = Math.min(shown[index]?.bottom ?? 0, size - top);
    const unchanged = (skipped: number, count: number): HunkData[] =>
      count > 0 ? [hunkOf(text, old + skipped, start + skipped, count)] : [];
    const hidden = size - top - bottom;
    return [
      ...unchanged(0, top),
      ...(hidden > 0 ? [{ ...gap, hidden }] : []),
      ...unchanged(size - bottom, bottom),
      ...below,
    ];
  });
}

/** The blocks that have the first `count` lines. */
export function firstLines(blocks: Block[], count: number): Block[] {
  let room = count;
  return blocks.flatMap((block): Block[] => {
    if (room <= 0) return [];
    if (!isHunk(block)) return [block];
    const changes = block.changes.slice(0, room);
    room -= changes.length;
    return [{ ...block, changes }];
  });
}

function isUnchanged({ type }: ChangeData): boolean {
  return type === 'normal';
}

function hunkOf(text: string[], oldStart: number, newStart: number, count: number): HunkData {
  const changes = text.slice(newStart - 1, newStart - 1 + count).map((content, index): ChangeData => ({
    type: 'normal',
    isNormal: true,
    content,
    oldLineNumber: oldStart + index,
    newLineNumber: newStart + index,
  }));
  return { content: '', oldStart, newStart, oldLines: count, newLines: count, changes };
}
