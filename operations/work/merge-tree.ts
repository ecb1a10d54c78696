// Merges need no checkout here, so no repository's merge driver can run.
import { storable } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import { git, GitError } from '../../integrations/git/command';
import type { Source } from './source';

/** In git's messages, the path that stands before the kind of a conflict. */
const SPLIT_FOLDER = /(?<=\0)[^\0]+(?=\0CONFLICT ?\(directory rename unclear split\)\0)/g;

interface MergedTree {
  tree: string;
  /** The files that clash. Those of text have conflict markers in the tree. */
  conflicts: string[];
  /** One side has added files to these, and the other has moved the rest to several places. The new files stay. */
  splitFolders: string[];
}

/** `name` is for a failure's message. */
export async function mergeTrees(
  { repo, signal }: Source,
  ours: string,
  { name, commit: theirs }: { name: string; commit: string },
): Promise<MergedTree> {
  const flags = ['--write-tree', '--name-only', '--allow-unrelated-histories', '-z'];
  const output = await git(['merge-tree', ...flags, ours, theirs], { repo, signal }).catch(
    (error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      if (error.isAnswer && error.stdout.length > 0) return error.stdout.toString();
      throw new RunFault(
        'checkout_failed',
        `The branch ${name} could not be merged: ${error.message}`,
        'Merging needs git 2.38 or later on the worker.',
      );
    },
  );
  const [listing = ''] = output.split('\0\0');
  const [tree = '', ...files] = listing.split('\0');
  const splitFolders = output.match(SPLIT_FOLDER) ?? [];
  return { tree, conflicts: files.filter(Boolean).map(storable), splitFolders: splitFolders.map(storable) };
}
