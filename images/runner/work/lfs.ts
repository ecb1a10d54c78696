// The files that the work puts in Git LFS.
import { existsSync } from 'node:fs';
import { type Pointer, pointersAdded, withContents } from '../../../domain/sandbox/lfs';
import { LFS_STORE } from '../../checkout-layout';
import { storedFile } from '../lfs-filter';
import { gitOn, type Repository } from './repository';

/** The tree to make a patch of, as the worker will. A file that was only moved stays a pointer. */
export async function treeForPatch(repository: Repository, from: string, to: string): Promise<string> {
  if (!existsSync(LFS_STORE)) return to;
  const found = new Set([...repository.baseline.values()].map(({ entry }) => entry.split(' ')[1]));
  const { feed } = gitOn(repository, repository.folder);
  return withContents(feed, { from, to }, async (pointer, id) =>
    found.has(id) ? undefined : blobOf(repository, pointer),
  );
}

/** The blobs of the files that these commits bring, by their ids in Git LFS. `commits` are as for `git rev-list`. */
export async function lfsBlobsOf(repository: Repository, commits: string[]): Promise<Map<string, string>> {
  const blobs = new Map<string, string>();
  for (const pointer of existsSync(LFS_STORE) ? await pointersAdded(repository.git.feed, commits) : []) {
    const blob = await blobOf(repository, pointer);
    if (blob) blobs.set(pointer.oid, blob);
  }
  return blobs;
}

async function blobOf({ git }: Repository, pointer: Pointer): Promise<string | undefined> {
  const file = storedFile(pointer);
  return file && git('-c', 'core.looseCompression=1', 'hash-object', '-w', '--no-filters', file);
}
