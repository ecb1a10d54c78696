import { join } from 'node:path';
import { git, gitAgrees } from '../../integrations/git/command';
import type { Source, TreeEntry } from './source';

/** Packs `commits` back to the origin, and submodules' commits without history. Returns the pack's and its index's paths. */
export async function packForSandbox(
  { repo, signal }: Source,
  commits: string[],
  submoduleCommits: string[],
): Promise<string[]> {
  const shallow = submoduleCommits.map((commit) => `--shallow ${commit}`);
  const input = `${[...shallow, ...commits, ...submoduleCommits].join('\n')}\n`;
  const prefix = join(repo, 'pack');
  // The pack only crosses to a container, so searching for deltas would cost more than it saves.
  const id = await git(['pack-objects', '--quiet', '--revs', '--window=0', prefix], { repo, input, signal });
  return [`${prefix}-${id}.pack`, `${prefix}-${id}.idx`];
}

export async function usesLfs({ repo }: Source, commit: string, files: TreeEntry[]): Promise<boolean> {
  if (!files.some(({ path }) => path.endsWith('.gitattributes'))) return false;
  const search = ['grep', '--quiet', '^[^#]*filter=lfs', commit, '--', ':(glob)**/.gitattributes'];
  return gitAgrees(search, { repo });
}
