// Git stores a copy of each file that it stages. So files that could not fit in a patch are not staged: git would
// spend minutes on them, and the disk would have to hold them twice.
import { MAX_PATCH_BYTES } from '../../../domain/run/patch';
import { onDisk } from '../git';
import { type Baseline, type FoundFile, statsOf } from './baseline';

const MAX_NEW_BYTES = 2 * MAX_PATCH_BYTES;
const MAX_NEW_FILES = 100_000;

/** The new files that are left once the smallest have taken all the room, the largest first. */
export function tooLargeAmong(folder: string, paths: string[], baseline: Baseline): string[] {
  const knownSizes = new Map<number, number>();
  for (const { size } of baseline.values()) knownSizes.set(size, (knownSizes.get(size) ?? 0) + 1);
  // A file that was only moved costs nothing. Each file that the agent found can account for one of its size.
  const mayBeMoved = (size: number): boolean => {
    const left = knownSizes.get(size) ?? 0;
    if (left > 0) knownSizes.set(size, left - 1);
    return left > 0;
  };
  const files = paths
    .map((path) => ({ path, size: statsOf(onDisk(folder, path))?.size ?? 0 }))
    .filter(({ size }) => !mayBeMoved(size))
    .sort((one, other) => one.size - other.size);
  let room = MAX_NEW_BYTES;
  return files
    .filter(({ size }, index) => (room -= size) < 0 || index >= MAX_NEW_FILES)
    .map(({ path }) => path)
    .reverse();
}

export function hasGrownTooLarge(file: Buffer, found: FoundFile): boolean {
  return (statsOf(file)?.size ?? 0) - found.size > MAX_NEW_BYTES;
}
