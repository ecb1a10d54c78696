import { awakeTimeout } from '../../domain/common/awake-time';
import { scratchFolder } from '../scratch';
import { git } from './command';
import { remoteGit, isCommitMissing, type Remote } from './remote';
import { initRepository } from './repository';

const FETCH_TIMEOUT_MS = 120_000;

/**
 * The files in which two commits differ, or null if the earlier one has gone with a forced push. A forge's own
 * payload lists only the last few commits, and a poll has none.
 */
export async function changedPaths(remote: Remote, before: string, commit: string): Promise<string[] | null> {
  await using folder = await scratchFolder(remote.home);
  const repo = folder.path;
  initRepository(repo);
  const fetch = ['fetch', '--quiet', '--no-tags', '--depth=1', '--filter=blob:none', '--', remote.url];
  const fetchTree = (sha: string): Promise<string> =>
    remoteGit(remote, [...fetch, sha], { repo, signal: awakeTimeout(FETCH_TIMEOUT_MS) });

  await fetchTree(commit);
  try {
    await fetchTree(before);
  } catch (error) {
    if (isCommitMissing(error)) return null;
    throw error;
  }
  const names = await git(['diff-tree', '-r', '-z', '--name-only', before, commit], { repo });
  return names.split('\0').filter(Boolean);
}
