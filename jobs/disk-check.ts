// An engine that is short of disk takes no runs.
import { statfs } from 'node:fs/promises';
import { join } from 'node:path';
import type { WorkerContext } from '../activities/context';
import { type Check, failed, passed } from '../domain/engine/health';
import { isOutOfSpace } from '../domain/sandbox/disk';
import { type DiskSpace, formatSpace, isShort, reserveOf, spaceOf } from '../domain/sandbox/disk-space';

/** Where a worker writes for its runs. Each may be on a disk of its own. */
const HOME_FOLDERS = ['.', 'mirrors', 'tmp'];

/** What each lacks, in words. */
export type ShortDisks = Partial<Record<'engine' | 'home', string>>;

export async function checkDisks({
  gateway,
  settings,
}: WorkerContext): Promise<{ check: Check; short: ShortDisks }> {
  const short: ShortDisks = {};
  const free: number[] = [];
  const note = (disk: keyof ShortDisks, name: string, space: DiskSpace): void => {
    free.push(space.freeBytes);
    if (isShort(space)) short[disk] ??= `${name} has ${shortfall(space)}`;
  };

  await gateway.readDiskSpace().then(
    (space) => note('engine', "Docker's disk", space),
    // Any other error is left to the gateway's own check.
    (error: unknown) => isOutOfSpace(error) && (short.engine = "Docker's disk is full"),
  );
  for (const path of HOME_FOLDERS.map((folder) => join(settings.home, folder))) {
    const stats = await statfs(path).catch(() => undefined);
    if (stats) note('home', 'the disk of RUNTREE_HOME', spaceOf(stats));
  }

  const lacks = Object.values(short).join(', and ');
  const check = lacks
    ? failed('disk', `is short: ${lacks}. Free some space, and the engine takes runs again.`)
    : passed('disk', free.length > 0 ? `${formatSpace(Math.min(...free))} free` : 'not measured yet');
  return { check, short };
}

function shortfall(space: DiskSpace): string {
  const { bytes, files } = reserveOf(space);
  return space.freeBytes < bytes
    ? `${formatSpace(space.freeBytes)} free and needs ${formatSpace(bytes)}`
    : `${space.freeFiles} inodes free and needs ${files}`;
}
