// Cuts work that is too large down to the files that fit.
import { closeSync, openSync, writeFileSync } from 'node:fs';
import { PATCH } from '../../../domain/run/patch';
import { treeForPatch } from './lfs';
import { type Change, changesBetween, editTree, type Repository } from './repository';

const FILE_HEADER = '\ndiff --git ';
/** The worker's git may print a slightly longer patch than the sandbox's. */
const FIRST_SHARE = 0.98;

export interface Fitted {
  tree: string;
  /** The files whose changes the tree lacks, the largest first. */
  omitted: string[];
}

/**
 * Offers `keep` the whole tree, and then less and less of it, until it takes one or nothing is left to omit.
 * Changes to the repository's own files come before new files, and small ones before large.
 */
export async function fit(
  repository: Repository,
  { from, tree, maxBytes }: { from: string; tree: string; maxBytes: number },
  keep: (fitted: Fitted) => Promise<boolean>,
): Promise<Fitted> {
  if (await keep({ tree, omitted: [] })) return { tree, omitted: [] };

  const changes = (await changesWithSizes(repository, from, await treeForPatch(repository, from, tree))).sort(
    (a, b) => Number(a.status === 'A') - Number(b.status === 'A') || a.bytes - b.bytes,
  );
  for (let share = FIRST_SHARE; ; share /= 2) {
    let room = maxBytes * share;
    const omitted: typeof changes = [];
    for (const change of changes) {
      if (change.bytes > room) omitted.push(change);
      else room -= change.bytes;
    }
    const fitted = {
      tree: await editTree(
        repository,
        tree,
        omitted.flatMap(({ undo }) => undo),
      ),
      omitted: omitted.sort((a, b) => b.bytes - a.bytes).map(({ path }) => path),
    };
    if ((await keep(fitted)) || omitted.length === changes.length) return fitted;
  }
}

export async function patchOf(
  repository: Repository,
  from: string,
  to: string,
): Promise<AsyncIterable<Buffer>> {
  return repository.git.stream([...PATCH, from, await treeForPatch(repository, from, to)]);
}

/** False if the content is more than `maxBytes`. */
export async function writeWithin(
  content: AsyncIterable<Buffer>,
  file: string,
  maxBytes: number,
): Promise<boolean> {
  const descriptor = openSync(file, 'w');
  try {
    let room = maxBytes;
    for await (const chunk of content) {
      if ((room -= chunk.length) < 0) return false;
      writeFileSync(descriptor, chunk);
    }
    return true;
  } finally {
    closeSync(descriptor);
  }
}

/** Each change with the size of its part of the patch. */
async function changesWithSizes(
  repository: Repository,
  from: string,
  to: string,
): Promise<(Change & { bytes: number })[]> {
  const starts = [0];
  let length = 0;
  let tail = '';
  for await (const chunk of repository.git.stream([...PATCH, from, to])) {
    const text = tail + chunk.toString('latin1');
    for (let at = text.indexOf(FILE_HEADER); at >= 0; at = text.indexOf(FILE_HEADER, at + 1)) {
      starts.push(length - tail.length + at);
    }
    length += chunk.length;
    tail = text.slice(1 - FILE_HEADER.length);
  }

  let part = 0;
  return (await changesBetween(repository, from, to)).map((change) => {
    const start = starts[part] ?? length;
    // A file that becomes a link is printed as a deletion and an addition.
    part += change.status === 'T' ? 2 : 1;
    return { ...change, bytes: (starts[part] ?? length) - start };
  });
}
