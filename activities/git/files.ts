import { gitBytes } from '../../integrations/git/command';
import type { Source } from './source';

/** The paths of a commit's files, without those in its submodules. */
export async function listFiles({ repo, signal }: Source, commit: string): Promise<string[]> {
  const listed = await gitBytes(['ls-tree', '-r', '-z', '--name-only', commit], { repo, signal });
  return listed.toString().split('\0').filter(Boolean);
}
