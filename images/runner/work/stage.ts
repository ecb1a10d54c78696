// Turns the files of the checkout, or of another worktree, into a tree.
import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fieldsOf, type Git, nameFirstFew, onDisk, readable, throwIfDiskFull } from '../git';
import { mergeHeads, takenFromBase } from './base-branch';
import { type FoundFile, GITLINK, isUntouched, NO_FILE, stateOf, statsOf, wasMissing } from './baseline';
import { changesBetween, contains, gitOn, type Repository } from './repository';
import { hasGrownTooLarge, tooLargeAmong } from './too-large';

const PLAIN_FILE = /^100(644|755)/;
const OUTSIDE_SPARSE_CHECKOUT = 'S';
const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';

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
  const tracked = await trackedFiles(repository, worktree, head);
  const grown = await fillIndex(repository, git, { ...worktree, head }, tracked);

  const { files, worktrees } = await untracked(repository, git, folder);
  const tooLarge = tooLargeAmong(folder, files, repository.baseline);
  const release = await holdBack(git, tooLarge);

  const excluded = [...worktrees.keys()].map((path) => `:(exclude,literal)${path}`);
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
  await release();
  const tree = await git('write-tree');
  return { tree, tooLarge: [...grown, ...tooLarge], worktrees: [...worktrees.values()] };
}

/** Keeps `git add` from new files, until the result is called. Pathspecs would each be compared with every file. */
async function holdBack(git: Git, paths: string[]): Promise<() => Promise<unknown>> {
  if (paths.length === 0) return () => Promise.resolve();
  const entries = (mode: string, held: string[]): Promise<unknown> =>
    git.list(
      ['update-index', '-z', '--index-info'],
      held.map((path) => `${mode} ${EMPTY_BLOB}\t${path}`),
    );
  await entries('100644', paths.toSorted());
  // Git takes no entry for a name that it refuses.
  const wanted = new Set(paths);
  const held = (await git.list(['ls-files', '-z'])).filter((path) => wanted.has(path));
  await git.list(['update-index', '-z', '--assume-unchanged', '--stdin'], held);
  return () => entries('0', held.toReversed());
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

/**
 * Git reads each file afresh, except for those whose entries are pinned here: untouched files, submodules, and files
 * that have grown too large, which are returned.
 */
async function fillIndex(
  repository: Repository,
  git: Git,
  { folder, gitDir, head }: Worktree & { head: string },
  tracked: string[],
): Promise<string[]> {
  const { mergeCommit, startCommit } = repository.job;
  // After a reset, the index may differ from the baseline though nothing was staged.
  const wasStaged = !mergeCommit && (await contains(repository, head, startCommit));
  const submodules = tracked.some((line) => line.startsWith(GITLINK, 'H '.length))
    ? await submodulesOf(repository, [head, ...mergeHeads(repository, gitDir)])
    : new Map<string, string>();
  const entries: string[] = [];
  const pinned: string[] = [];
  const onlyStaged: string[] = [];
  const grown: string[] = [];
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
      if (!entry && found && hasGrownTooLarge(file, found)) {
        entry = found.entry;
        grown.push(path);
      }
    }
    entries.push(`${entry ?? `${mode} ${id}`}\t${path}`);
    if (entry) pinned.push(path);
  }
  await git.list(['update-index', '-z', '--index-info'], entries);
  await git.list(['update-index', '-z', '--assume-unchanged', '--stdin'], pinned);
  if (onlyStaged.length > 0 && folder === repository.folder) {
    repository.notices.push(
      `These were staged, but are as the agent found them, so they stay out of the diff: ${nameFirstFew(onlyStaged)}`,
    );
  }
  return grown;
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
