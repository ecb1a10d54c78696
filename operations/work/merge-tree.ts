// Merges need no checkout here, so no repository's merge driver can run.
import { storable } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import { git, GitError } from '../../integrations/git/command';
import type { Source } from './source';

/** The files that clash have conflict markers in the tree. `name` is for a failure's message. */
export async function mergeTrees(
  { repo, signal }: Source,
  ours: string,
  { name, commit: theirs }: { name: string; commit: string },
): Promise<{ tree: string; conflicts: string[] }> {
  const flags = ['--write-tree', '--name-only', '--no-messages', '--allow-unrelated-histories', '-z'];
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
  const [tree = '', ...files] = output.split('\0');
  return { tree, conflicts: files.filter(Boolean).map(storable) };
}
