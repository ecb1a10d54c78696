import { mkdir, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

export interface ScratchFolder extends AsyncDisposable {
  path: string;
}

const ABANDONED_AFTER_MS = 2 * 3600_000;

/** A private folder, removed when the `await using` that holds it ends. */
export function scratchFolder(home: string): Promise<ScratchFolder> {
  return folderWithPrefix(join(home, 'tmp'), '');
}

/** For what is to be renamed to `path` or from it, since the home's folders may be on different disks. */
export function scratchBeside(path: string): Promise<ScratchFolder> {
  return folderWithPrefix(dirname(path), `${basename(path)}.`);
}

async function folderWithPrefix(parent: string, prefix: string): Promise<ScratchFolder> {
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const path = await mkdtemp(`${parent}/${prefix}`);
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
}

/** Removes what killed processes left behind. */
export async function removeAbandonedScratch(home: string): Promise<void> {
  for (const name of await readdir(join(home, 'tmp')).catch(() => [])) {
    const path = join(home, 'tmp', name);
    const age = await stat(path).then(
      ({ mtimeMs }) => Date.now() - mtimeMs,
      () => 0,
    );
    if (age > ABANDONED_AFTER_MS) await rm(path, { recursive: true, force: true });
  }
}
