import { hash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { unlessAborted } from '../../domain/common/unless-aborted';
import { RunFault } from '../../domain/run/failure';
import {
  cloneInto,
  fetchInto,
  isCommitMissing,
  noSuchCommit,
  type Remote,
} from '../../integrations/git/remote';
import { hasCommit, initRepository } from '../../integrations/git/repository';
import { scratchBeside } from '../../integrations/scratch';
import { shareClone } from './shared-history';

/** The latest update of each mirror, which the next one waits for. */
const turns = new Map<string, Promise<unknown>>();

/** Mirrors belong to one project, so that nobody reads a repository through another's credential. */
function mirrorPath(home: string, projectId: string, url: string): string {
  return join(home, 'mirrors', projectId, `${hash('sha256', url).slice(0, 16)}.git`);
}

/** The folder for the repository's files of Git LFS. It is removed like a mirror, once it is unused. */
export function lfsCacheOf(home: string, projectId: string, url: string): string {
  return mirrorPath(home, projectId, url).replace(/git$/, 'lfs');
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

/** Returns the path of a bare mirror that has the commit, fetching it if need be. A new one begins with `baseBranch`. */
export async function mirrorWith(
  projectId: string,
  remote: Remote,
  commit: string,
  signal: AbortSignal,
  baseBranch?: string,
): Promise<string> {
  const repo = mirrorPath(remote.home, projectId, remote.url);
  const update = async (): Promise<void> => {
    if (baseBranch && !existsSync(repo)) await cloneMirror(repo, remote, baseBranch, signal);
    if (!existsSync(join(repo, 'objects/info'))) initRepository(repo);
    await markUsed(repo);
    if (await hasCommit(repo, commit)) return;
    // A ref for each commit keeps it for replays after a force push, and no two fetches contend for one.
    try {
      await fetchInto(repo, remote, [`${commit}:refs/commits/${commit}`], signal);
    } catch (error) {
      if (isCommitMissing(error)) throw noSuchCommit(remote, commit);
      if (error instanceof RunFault && error.failure.code === 'disk_full') await removePartialDownloads(repo);
      throw error;
    }
  };

  await inTurn(repo, update, signal);
  return repo;
}

/** Runs that start together take turns, so that the first one's work on a mirror serves the rest. */
export function inTurn<Result>(
  mirror: string,
  update: () => Promise<Result>,
  signal: AbortSignal,
): Promise<Result> {
  const turn = (turns.get(mirror) ?? Promise.resolve()).then(update, update);
  turns.set(mirror, turn);
  return unlessAborted(turn, signal);
}

async function cloneMirror(repo: string, remote: Remote, branch: string, signal: AbortSignal): Promise<void> {
  await using draft = await scratchBeside(repo);
  try {
    await cloneInto(draft.path, remote, branch, signal);
  } catch (error) {
    // The commit may outlive its branch.
    if (error instanceof RunFault && /Remote branch .* not found/.test(error.reason)) return;
    throw error;
  }
  await shareClone(draft.path);
  await rename(draft.path, repo).catch((error: unknown) => {
    // Another process was quicker.
    if (!existsSync(repo)) throw error;
  });
}

export function listMirroredProjects(home: string): Promise<string[]> {
  return readdir(join(home, 'mirrors')).catch(() => []);
}

export function removeMirrorsOf(home: string, projectId: string): Promise<void> {
  return rm(join(home, 'mirrors', projectId), { recursive: true, force: true });
}

/** Keeps the mirrors of `busy` projects, since their runs may need a commit that the remote no longer has. */
export async function removeUnusedMirrors(home: string, seconds: number, busy: string[]): Promise<void> {
  const list = (folder: string): Promise<string[]> =>
    readdir(folder).then(
      (names) => names.map((name) => join(folder, name)),
      () => [],
    );
  const isUnused = async (path: string): Promise<boolean> =>
    Date.now() - (await stat(path)).mtimeMs >= seconds * 1000;
  for (const project of await list(join(home, 'mirrors'))) {
    if (busy.includes(basename(project))) continue;
    for (const repo of await list(project)) {
      if (!(await isUnused(repo))) {
        if (repo.endsWith('.lfs')) await removeFiles(repo, isUnused);
        continue;
      }
      // Moved first, so that no run opens a half-deleted mirror.
      await using bin = await scratchBeside(repo);
      await rename(repo, join(bin.path, 'mirror'));
    }
  }
}

async function removeFiles(folder: string, isUnused: (path: string) => Promise<boolean>): Promise<void> {
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile() && (await isUnused(path))) await rm(path, { force: true });
  }
}

/** Git leaves them for a later clean-up, and they would keep the disk full. */
async function removePartialDownloads(repo: string): Promise<void> {
  const objects = join(repo, 'objects');
  for (const path of await readdir(objects, { recursive: true })) {
    if (basename(path).startsWith('tmp_')) await rm(join(objects, path), { force: true });
  }
}

export async function markUsed(repo: string): Promise<void> {
  if (existsSync(repo)) await utimes(repo, new Date(), new Date());
}
