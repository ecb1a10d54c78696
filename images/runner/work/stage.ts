// Turns the files of the checkout, or of another worktree, into a tree.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { MAX_PATCH_BYTES } from '../../../domain/run/patch';
import { fieldsOf, type Git, nameFirstFew, onDisk, readable, throwIfDiskFull } from '../git';
import { mergeHeads, takenFromBase } from './base-branch';
import { type FoundFile, GITLINK, isUntouched, NO_FILE, stateOf, statsOf, wasMissing } from './baseline';
import { changesBetween, contains, gitOn, type Repository } from './repository';

const PLAIN_FILE = /^100(644|755)/;
const OUTSIDE_SPARSE_CHECKOUT = 'S';
/** A larger file could not fit in a patch, and git would spend minutes and much memory on it. */
const MAX_NEW_FILE_BYTES = 2 * MAX_PATCH_BYTES;

export interface Worktree {
  folder: string;
  /** The agent's git folder for it, which may be damaged or gone. */
  gitDir: string;
}

export interface Staged {
  tree: string;
  /** Files that are not in the tree. */
  tooLarge: string[];
  /** The worktrees inside the folder. Their files are not in the tree either. */
  worktrees: Worktree[];
}

/** `head` says which files are tracked, if the agent's index cannot. */
export async function stage(repository: Repository, worktree: Worktree, head: string): Promise<Staged> {
  const { folder } = worktree;
  const git = gitOn(repository, folder);
  await fillIndex(repository, git, { ...worktree, head }, await trackedFiles(repository, worktree, head));

  const { files, worktrees } = await untracked(repository, git, folder);
  // A file that was only moved costs nothing.
  const knownSizes = new Set([...repository.baseline.values()].map(({ size }) => size));
  const tooLarge = files.filter((path) => {
    const size = statsOf(onDisk(folder, path))?.size ?? 0;
    return size > MAX_NEW_FILE_BYTES && !knownSizes.has(size);
  });

  const excluded = [...tooLarge, ...worktrees.keys()].map((path) => `:(exclude,literal)${path}`);
  await git
    .list(['add', '--all', '--ignore-errors', '--pathspec-from-file=-', '--pathspec-file-nul'], excluded)
    .catch((error: unknown) => {
      throwIfDiskFull(error);
      // Exit code 1 means that the rest was added.
      const { code, stderr } = error as { code?: number; stderr: Buffer };
      if (code !== 1) throw error;
      repository.notices.push(
        `Some files are not in the diff, because git refused them:\n${stderr.toString().trim()}`,
      );
    });
  return { tree: await git('write-tree'), tooLarge, worktrees: [...worktrees.values()] };
}

/** Git would skip a folder that it cannot read, and stop at such a file. */
export function makeReadable(...folders: string[]): void {
  spawnSync('chmod', ['-R', 'u+rwX', ...folders], { stdio: 'ignore' });
}

async function trackedFiles(
  repository: Repository,
  { folder, gitDir }: Worktree,
  head: string,
): Promise<string[]> {
  const list = (git: Git): Promise<string[]> => git.list(['ls-files', '-z', '--stage', '-t']);
  const ofHead = async (): Promise<string[]> => {
    const git = gitOn(repository, folder);
    await git('read-tree', head);
    return list(git);
  };
  const index = join(gitDir, 'index');
  return repository.hasAgentHistory && existsSync(index)
    ? list(gitOn(repository, folder, index)).catch(ofHead)
    : ofHead();
}

/** Git reads each file afresh, except for those whose entries are pinned here: untouched files and submodules. */
async function fillIndex(
  repository: Repository,
  git: Git,
  { folder, gitDir, head }: Worktree & { head: string },
  tracked: string[],
): Promise<void> {
  const { mergeCommit, startCommit } = repository.job;
  // After a reset, the index may differ from the baseline though nothing was staged.
  const wasStaged = !mergeCommit && (await contains(repository, head, startCommit));
  const submodules = await submodulesOf(repository, [head, ...mergeHeads(repository, gitDir)]);
  const entries: string[] = [];
  const pinned: string[] = [];
  const onlyStaged: string[] = [];
  for (const [[tag, mode = '', id = ''], path] of [
    ...deletedBySetup(repository, folder, tracked),
    ...tracked,
  ].map(fieldsOf)) {
    const file = onDisk(folder, path);
    let entry: string | undefined;
    if (mode === GITLINK) {
      // A link to a commit that only the sandbox has would lead nowhere.
      if (!submodules.has(path) || !statsOf(file)?.isDirectory()) continue;
      entry = submodules.get(path);
    } else {
      const found = repository.baseline.get(path);
      if (found && wasStaged) takeStagedMode(file, mode, found);
      if (isUntouched(file, found)) entry = found?.entry;
      else if (tag === OUTSIDE_SPARSE_CHECKOUT && stateOf(file) === NO_FILE) entry = `${mode} ${id}`;
      if (wasStaged && entry && entry !== `${mode} ${id}`) onlyStaged.push(readable(path));
    }
    entries.push(`${entry ?? `${mode} ${id}`}\t${path}`);
    if (entry) pinned.push(path);
  }
  await git.list(['update-index', '-z', '--index-info'], entries);
  await git.list(['update-index', '-z', '--assume-unchanged', '--stdin'], pinned);
  if (onlyStaged.length === 0 || folder !== repository.folder) return;
  repository.notices.push(
    `These were staged, but are as the agent found them, so they stay out of the diff: ${nameFirstFew(onlyStaged)}`,
  );
}

/** The index's lines for the files that the setup deleted, if `git commit -a` has since taken them out of it. */
function deletedBySetup(
  { baseline, folder: checkout }: Repository,
  folder: string,
  tracked: string[],
): string[] {
  if (folder !== checkout) return [];
  const listed = new Set(tracked.map((line) => fieldsOf(line)[1]));
  return [...baseline]
    .filter(([path, found]) => wasMissing(found) && !listed.has(path) && !statsOf(onDisk(folder, path)))
    .filter(([path]) => !foldersAbove(path).some((above) => listed.has(above)))
    .map(([path, { entry }]) => `H ${entry} 0\t${path}`);
}

/** `git update-index --chmod` and `git add --chmod` change a mode in the index alone. */
function takeStagedMode(file: Buffer, mode: string, found: FoundFile): void {
  const isNew = [found.entry, found.state].every(
    (known) => PLAIN_FILE.test(known) && !known.startsWith(mode),
  );
  if (isNew && PLAIN_FILE.test(mode) && statsOf(file)?.isFile()) chmodSync(file, parseInt(mode.slice(3), 8));
}

/** Their pins, which only a merge of the base branch moves. */
async function submodulesOf(repository: Repository, heads: string[]): Promise<Map<string, string>> {
  const { git, job } = repository;
  const listed = (await git.list(['ls-tree', '-r', '-d', '-z', job.baseCommit])).map(fieldsOf);
  const pins = new Map(
    listed.filter(([[mode]]) => mode === GITLINK).map(([[, , id = ''], path]) => [path, `${GITLINK} ${id}`]),
  );
  for (const commit of await takenFromBase(repository, heads, job.baseCommit)) {
    const fork = (await git.ask('merge-base', commit, job.baseCommit)) ?? job.baseCommit;
    for (const { path, entry } of await changesBetween(repository, fork, commit)) {
      if (entry.startsWith(GITLINK)) pins.set(path, entry);
    }
  }
  return pins;
}

/** A repository that the agent made in the folder loses its `.git`, so that its files are staged as any others. */
async function untracked(
  repository: Repository,
  git: Git,
  folder: string,
): Promise<{ files: string[]; worktrees: Map<string, Worktree> }> {
  const paths = await git.list(['ls-files', '-z', '--others', '--exclude-standard']);
  // Git lists the files of a worktree as any others once its git folder has gone, so each folder is looked at.
  const worktrees = new Map<string, Worktree>();
  for (const path of new Set(paths.flatMap(foldersAbove))) {
    const worktree = worktreeAt(repository, resolve(folder, readable(path)));
    if (worktree) worktrees.set(path, worktree);
  }
  const rest = paths.filter((path) => !foldersAbove(path).some((above) => worktrees.has(above)));
  const nested = rest.filter((path) => path.endsWith('/'));
  for (const path of nested) rmSync(onDisk(folder, `${path}.git`), { recursive: true });
  return nested.length > 0 ? untracked(repository, git, folder) : { files: rest, worktrees };
}

function foldersAbove(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

function worktreeAt({ agentGit }: Repository, folder: string): Worktree | undefined {
  const link = join(folder, '.git');
  if (!statsOf(Buffer.from(link))?.isFile()) return undefined;
  const gitDir = resolve(folder, /^gitdir: (.+)/.exec(readFileSync(link, 'utf8'))?.[1] ?? '');
  return gitDir.startsWith(`${agentGit}/worktrees/`) ? { folder, gitDir } : undefined;
}
