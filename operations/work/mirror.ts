import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { RunFault } from '../../domain/run/failure';
import { fetchInto, isCommitMissing, type Remote } from '../../integrations/git/remote';
import { hasCommit, initRepository } from '../../integrations/git/repository';
import { scratchFolder } from '../../integrations/scratch';

/** The latest update of each mirror, which the next one waits for. */
const turns = new Map<string, Promise<unknown>>();

/** Mirrors belong to one project, so that nobody reads a repository through another's credential. */
function mirrorPath(home: string, projectId: string, url: string): string {
  return join(home, 'mirrors', projectId, `${hash('sha256', url).slice(0, 16)}.git`);
}

export async function findMirror(
  home: string,
  projectId: string,
  url: string,
  commit: string,
): Promise<string | undefined> {
  const repo = mirrorPath(home, projectId, url);
  await markUsed(repo);
  return (await hasCommit(repo, commit)) ? repo : undefined;
}

/** Returns the path of a bare mirror that has the commit, fetching it if need be. */
export async function mirrorWith(
  projectId: string,
  remote: Remote,
  commit: string,
  signal: AbortSignal,
): Promise<string> {
  const repo = mirrorPath(remote.home, projectId, remote.url);
  const update = async (): Promise<void> => {
    if (!existsSync(join(repo, 'objects/info'))) await initRepository(repo);
    await markUsed(repo);
    if (await hasCommit(repo, commit)) return;
    // A ref for each commit keeps it for replays after a force push, and no two fetches contend for one.
    try {
      await fetchInto(repo, remote, [`${commit}:refs/commits/${commit}`], signal);
    } catch (error) {
      if (isCommitMissing(error)) {
        throw new RunFault('branch_missing', `${remote.url} has no commit ${commit}`);
      }
      if (error instanceof RunFault && error.failure.code === 'disk_full') await removePartialDownloads(repo);
      throw error;
    }
  };

  // Runs that start together take turns, so that the first one's download serves the rest.
  const turn = (turns.get(repo) ?? Promise.resolve()).then(update, update);
  turns.set(repo, turn);
  await Promise.race([turn, aborted(signal)]);
  return repo;
}

/** Keeps the mirrors of `busy` projects, since their runs may need a commit that the remote no longer has. */
export async function removeUnusedMirrors(home: string, seconds: number, busy: string[]): Promise<void> {
  const list = (folder: string): Promise<string[]> =>
    readdir(folder).then(
      (names) => names.map((name) => join(folder, name)),
      () => [],
    );
  for (const project of await list(join(home, 'mirrors'))) {
    if (busy.includes(basename(project))) continue;
    for (const repo of await list(project)) {
      if (Date.now() - (await stat(repo)).mtimeMs < seconds * 1000) continue;
      // Moved first, so that no run opens a half-deleted mirror.
      await using bin = await scratchFolder(home);
      await rename(repo, join(bin.path, 'mirror'));
    }
  }
}

/** Git leaves them for a later clean-up, and they would keep the disk full. */
async function removePartialDownloads(repo: string): Promise<void> {
  const objects = join(repo, 'objects');
  for (const path of await readdir(objects, { recursive: true })) {
    if (basename(path).startsWith('tmp_')) await rm(join(objects, path), { force: true });
  }
}

async function markUsed(repo: string): Promise<void> {
  if (existsSync(repo)) await utimes(repo, new Date(), new Date());
}

function aborted(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) =>
    signal.addEventListener('abort', () => reject(signal.reason as Error), { once: true }),
  );
}
