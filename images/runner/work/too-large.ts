// Git stores a copy of each file that it stages. So files that could not fit in a patch are not staged: git would
// spend minutes on them, and the disk would have to hold them twice.
import { MAX_PATCH_BYTES } from '../../../domain/run/patch';
import { onDisk } from '../git';
import { type Baseline, type FoundFile, statsOf } from './baseline';

const MAX_NEW_BYTES = 2 * MAX_PATCH_BYTES;
const MAX_NEW_FILES = 100_000;

/** The new files that are left once the smallest have taken all the room, the largest first. */
export function tooLargeAmong(folder: string, paths: string[], baseline: Baseline): string[] {
  const knownSizes = new Set([...baseline.values()].map(({ size }) => size));
  const files = paths
    .map((path) => ({ path, size: statsOf(onDisk(folder, path))?.size ?? 0 }))
    // A file that was only moved costs nothing.
    .map(({ path, size }) => ({ path, cost: knownSizes.has(size) ? 0 : size }))
    .sort((one, other) => one.cost - other.cost);
  let room = MAX_NEW_BYTES;
  return files
    .filter(({ cost }, index) => (room -= cost) < 0 || index >= MAX_NEW_FILES)
    .map(({ path }) => path)
    .reverse();
}

export function hasGrownTooLarge(file: Buffer, found: FoundFile): boolean {
  return (statsOf(file)?.size ?? 0) - found.size > MAX_NEW_BYTES;
}
