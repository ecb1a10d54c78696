import { git } from '../../integrations/git/command';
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
  const listed = await git(['ls-tree', '-r', '-z', commit], { repo, signal });
  const entries = [...listed.matchAll(/\d+ (\w+) (\w+)\t([^\0]+)/g)];
  return entries.map(([, type, id = '', path = '']) => ({ path, id, isSubmodule: type === 'commit' }));
}
