import { gitBytes } from '../../integrations/git/command';
import type { Source } from './source';

/** A file, or the link to a submodule. */
export interface TreeEntry {
  path: string;
  id: string;
  isSubmodule: boolean;
}

/** A commit's files, without those in its submodules. */
export async function listFiles(
  { repo, signal }: Pick<Source, 'repo' | 'signal'>,
  commit: string,
): Promise<TreeEntry[]> {
  const listed = await gitBytes(['ls-tree', '-r', '-z', commit], { repo, signal });
  return [...listed.toString().matchAll(/\d+ (\w+) (\w+)\t([^\0]+)/g)].map(
    ([, type, id = '', path = '']) => ({
      path,
      id,
      isSubmodule: type === 'commit',
    }),
  );
}
