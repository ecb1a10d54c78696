// The files that a run puts in Git LFS travel and are stored with its commits, as plain blobs, until they are pushed.
import { createHash, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { RunFault } from '../../domain/run/failure';
import { type FeedGit, type Pointer, pointersAdded, withContents } from '../../domain/sandbox/lfs';
import { git, gitStream } from '../../integrations/git/command';
import type { Range } from '../../store/work';
import type { Source } from './source';

export interface LfsFile extends Pointer {
  path: string;
  blob: string;
}

/** With an empty index of its own. */
export function feedGit({ repo, signal }: Source): FeedGit {
  const env = { GIT_INDEX_FILE: join(repo, `index-${randomUUID()}`) };
  return (args, input) => git(args, { repo, signal, env, input });
}

/** Takes in those that an untrusted bundle's header names. */
export async function importLfsBlobs({ repo, signal, lfsBlobs }: Source, header: string): Promise<void> {
  for (const [, blob = '', oid = ''] of header.matchAll(/^([0-9a-f]{40}) refs\/lfs\/([0-9a-f]{64})$/gm)) {
    const digest = createHash('sha256');
    for await (const chunk of gitStream(['cat-file', 'blob', blob], { repo, signal })) digest.update(chunk);
    if (digest.digest('hex') !== oid) {
      throw new RunFault(
        'work_unreadable',
        `The file ${oid} in Git LFS does not have the content that it names`,
      );
    }
    lfsBlobs.set(oid, blob);
  }
}

/** The tree to show in a diff, in place of `to`. */
export async function withLfsContents(source: Source, range: Range): Promise<string> {
  if (source.lfsBlobs.size === 0) return range.to;
  return withContents(feedGit(source), range, ({ oid }) => Promise.resolve(source.lfsBlobs.get(oid)));
}

/** What the work has put in Git LFS in these commits, which are as for `git rev-list`. */
export async function lfsFilesIn(source: Source, commits: string[]): Promise<LfsFile[]> {
  if (source.lfsBlobs.size === 0) return [];
  return (await pointersAdded(feedGit(source), commits)).flatMap((pointer) => {
    const blob = source.lfsBlobs.get(pointer.oid);
    return blob ? { ...pointer, blob } : [];
  });
}
