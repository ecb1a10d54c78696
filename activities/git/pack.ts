import { join } from 'node:path';
import { git, gitAgrees, gitBytes } from '../../integrations/git/command';

/** Packs the commits with their files and no history. Returns the paths of the pack and its index. */
export async function packCommits(repo: string, commits: string[], signal: AbortSignal): Promise<string[]> {
  const objects = await gitBytes(['rev-list', '--objects', '--no-object-names', '--no-walk', ...commits], {
    repo,
    signal,
  });
  const prefix = join(repo, 'pack');
  // The pack only crosses to a container, so searching for deltas would cost more than it saves.
  const id = await git(['pack-objects', '--quiet', '--window=0', prefix], { repo, input: objects, signal });
  return [`${prefix}-${id}.pack`, `${prefix}-${id}.idx`];
}

export async function usesLfs(repo: string, commit: string): Promise<boolean> {
  return gitAgrees(['grep', '--quiet', '^[^#]*filter=lfs', commit, '--', ':(glob)**/.gitattributes'], {
    repo,
  });
}
