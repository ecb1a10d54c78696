// Finds the work that lies outside the checkout: in worktrees, on branches and tags, in stashes and in detached commits.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { REFS_FILE } from '../../checkout-layout';
import { CHECKOUT } from '../../layout';
import { fieldsOf, gitIn, onDisk, throwIfDiskFull } from '../git';
import { mergeHeads, takenFromBase, wasGiven } from './base-branch';
import { isUntouched, wasMissing } from './baseline';
import { changesBetween, contains, editTree, gitOn, type Repository, treeOf } from './repository';
import { makeReadable, stage, type Worktree } from './stage';

export interface Work {
  /** The last commit that the agent made there, or else the one that it began from. */
  head: string;
  /** What it had begun to merge there. */
  merging?: string[];
  /** Includes what the agent had not committed. */
  tree: string;
  /** Files that are not in the tree. */
  tooLarge: string[];
}

export interface Place {
  name: string;
  repository: Repository;
  /** Absent if git cannot read it. */
  work?: Work;
}

/** The work in a repository's own folder, and the places with work that neither that nor another place has. */
export async function findWork(repository: Repository): Promise<{ checkout: Work; places: Place[] }> {
  const { folder, agentGit: gitDir } = repository;
  const head = await headOf(repository, gitDir);
  const { worktrees, ...files } = await stage(repository, { folder, gitDir }, head);
  const found = { head, merging: mergeHeads(repository, gitDir), ...files };
  if (!(await hasLeftItsBranch(repository, head))) {
    return { checkout: found, places: await findPlaces(repository, found, worktrees) };
  }

  const { branch, startCommit } = repository.job;
  repository.notices.push(
    `The checkout was left at ${head.slice(0, 8)}, without the commits that the run began with, so the work is taken from the branch ${branch}.`,
  );
  const checkout = await committedWork(
    repository,
    (await commitAt(gitDir, `refs/heads/${branch}`)) ?? startCommit,
  );
  return { checkout, places: await findPlaces(repository, checkout, worktrees, found) };
}

/** As after a look at an old tag or at the base branch. Taking those files for the work would undo all that came later. */
async function hasLeftItsBranch(repository: Repository, head: string): Promise<boolean> {
  const { history, branch, originCommit, startCommit } = repository.job;
  if (!history || (await contains(repository, head, startCommit))) return false;
  const current = await gitIn(CHECKOUT, { GIT_DIR: repository.agentGit }).ask(
    'symbolic-ref',
    '--quiet',
    'HEAD',
  );
  if (current === `refs/heads/${branch}`) return false;
  // An orphan branch is a way to rewrite the work, and not a visit.
  if (!(await repository.git.ask('merge-base', head, startCommit))) return false;
  if (!(await contains(repository, head, originCommit))) return true;
  return (
    (await wasGiven(repository, head)) || (await takenFromBase(repository, [head], startCommit)).length > 0
  );
}

/** `nested` are the worktrees that were seen inside the checkout, and `visited` its files, if they are not the work. */
async function findPlaces(
  repository: Repository,
  checkout: Work,
  nested: Worktree[],
  visited?: Work,
): Promise<Place[]> {
  const { agentGit } = repository;
  const places: Place[] = [];
  const addPlace = async (name: string, read: () => Promise<Work>): Promise<void> => {
    try {
      const work = await read();
      if (await addsTo(repository, checkout, work)) places.push({ name, repository, work });
    } catch (error) {
      throwIfDiskFull(error);
      repository.notices.push(`Git cannot read ${name}. ${String(error)}`);
      places.push({ name, repository });
    }
  };
  const addCommit = async (name: string, head: string): Promise<void> => {
    if (head === checkout.head || (await wasGiven(repository, head).catch(() => false))) return;
    await addPlace(name, () => committedWork(repository, head));
  };
  if (visited) await addPlace(`the checkout at ${visited.head.slice(0, 8)}`, () => Promise.resolve(visited));

  // The map grows as worktrees inside worktrees are found.
  const worktrees = new Map(
    [...registeredWorktrees(repository), ...nested].map((each) => [each.gitDir, each]),
  );
  for (const worktree of worktrees.values()) {
    const { folder, gitDir } = worktree;
    const name = `the worktree ${folder.startsWith(`${CHECKOUT}/`) ? relative(CHECKOUT, folder) : folder}`;
    await addPlace(name, async () => {
      const head = await headOf(repository, gitDir);
      // /tmp does not outlive a container that is killed.
      if (!existsSync(folder)) {
        repository.notices.push(`The files of ${name} are gone, so only its commits can be kept.`);
      }
      // One that was added with --no-checkout has no index, and its files are not deleted.
      if (!existsSync(folder) || (existsSync(gitDir) && !existsSync(join(gitDir, 'index')))) {
        return committedWork(repository, head);
      }
      makeReadable(folder);
      const staged = await stage(repository, worktree, head);
      for (const inner of staged.worktrees) worktrees.set(inner.gitDir, inner);
      return { head, tree: staged.tree, tooLarge: staged.tooLarge };
    });
  }

  if (repository.hasAgentHistory) {
    for (const [name, commit] of await refs(repository)) await addCommit(name, commit);
    for (const [index, { to, message }] of reflog(join(agentGit, 'logs/refs/stash')).reverse().entries()) {
      await addPlace(`stash@{${index}} (${message})`, () => stashedWork(repository, to));
    }
    for (const gitDir of [agentGit, ...worktrees.keys()]) {
      // Not every commit in the reflog: what was amended, reset or rebased away was meant to go.
      for (const { from, message } of reflog(join(gitDir, 'logs/HEAD'))) {
        if (!/^checkout: moving from [0-9a-f]{40} /.test(message)) continue;
        await addCommit(`the detached commit ${from.slice(0, 8)}`, from);
      }
    }
  }
  return distinct(repository, places);
}

/** Where the agent's HEAD is, or the starting commit if there is no telling. */
async function headOf({ job, hasAgentHistory }: Repository, gitDir: string): Promise<string> {
  if (!hasAgentHistory || !existsSync(gitDir)) return job.startCommit;
  return (await commitAt(gitDir, 'HEAD')) ?? job.startCommit;
}

function commitAt(gitDir: string, ref: string): Promise<string | undefined> {
  return gitIn(CHECKOUT, { GIT_DIR: gitDir }).ask('rev-parse', '--quiet', '--verify', ref);
}

function registeredWorktrees({ agentGit }: Repository): Worktree[] {
  const registry = join(agentGit, 'worktrees');
  return (existsSync(registry) ? readdirSync(registry) : [])
    .map((name) => join(registry, name))
    .filter((gitDir) => existsSync(join(gitDir, 'gitdir')))
    .map((gitDir) => {
      const link = readFileSync(join(gitDir, 'gitdir'), 'utf8').trimEnd();
      return { gitDir, folder: dirname(resolve(gitDir, link)) };
    });
}

/** The commit of each ref that the agent made or moved, by the name of its place. */
async function refs({ agentGit, job }: Repository): Promise<[string, string][]> {
  const format = '--format=%(refname) %(objecttype) %(objectname) %(*objecttype) %(*objectname)';
  const listing = await gitIn(CHECKOUT, { GIT_DIR: agentGit })('for-each-ref', format);
  const given = new Set(job.history && readFileSync(REFS_FILE, 'utf8').match(/^\w+/gm));
  const own = listing.split('\n').filter((line) => !given.has(line.split(' ')[2] ?? ''));
  return [...own.join('\n').matchAll(/^refs\/(?!stash |notes\/)(\S+) (?:tag \w+ )?commit (\w+)/gm)].map(
    ([, ref = '', commit = '']) => [
      ref.replace(
        /^(heads\/|tags\/)?/,
        (kind) => ({ 'heads/': 'the branch ', 'tags/': 'the tag ' })[kind] ?? 'refs/',
      ),
      commit,
    ],
  );
}

/** Oldest first. */
function reflog(file: string): { from: string; to: string; message: string }[] {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  return lines
    .filter(Boolean)
    .map(fieldsOf)
    .map(([[from = '', to = ''], message]) => ({ from, to, message }));
}

/** A stash keeps its new files in a third parent, with the ignored ones if it was made with --all. */
async function stashedWork(repository: Repository, stash: string): Promise<Work> {
  const [head = '', , untracked] = (await repository.git('rev-parse', `${stash}^@`)).split('\n');
  const git = gitOn(repository, repository.folder);
  if (untracked) await git('read-tree', untracked);
  const ignored = new Set(
    await git.list(['ls-files', '-z', '--stage', '--cached', '--ignored', '--exclude-standard']),
  );
  const added = (await git.list(['ls-files', '-z', '--stage'])).filter((line) => !ignored.has(line));
  return committedWork(repository, head, await editTree(repository, await treeOf(repository, stash), added));
}

/** A commit's work, without the untouched files that `git commit -a` or `git stash` took because they looked changed. */
async function committedWork(repository: Repository, head: string, editedTree?: string): Promise<Work> {
  const tree = editedTree ?? (await treeOf(repository, head));
  const { baseline, job } = repository;
  const changes = await changesBetween(repository, job.startCommit, tree);
  const edits = changes.filter(({ status }) => status === 'M');
  const deletedBySetup = changes.filter(
    ({ status, path }) => status === 'D' && wasMissing(baseline.get(path)),
  );
  const asFound = edits.filter(({ path }) =>
    isUntouched(onDisk(repository.folder, path), baseline.get(path)),
  );

  // The entries that git's attributes convert the untouched files to. If it refuses, all count as touched, and nothing is lost.
  const git = gitOn(repository, repository.folder);
  await git
    .list(
      ['update-index', '-z', '--add', '--remove', '--info-only', '--stdin'],
      asFound.map(({ path }) => path),
    )
    .catch(() => undefined);
  const converted = new Set(await git.list(['ls-files', '-z', '--stage']));

  const untouched = edits.filter(
    ({ entry, path }) => entry === baseline.get(path)?.state || converted.has(`${entry} 0\t${path}`),
  );
  const undo = [...untouched, ...deletedBySetup].flatMap((change) => change.undo);
  return { head, tree: await editTree(repository, tree, undo), tooLarge: [] };
}

/** False for work that the checkout has merged, picked or applied as it is. */
async function addsTo(repository: Repository, checkout: Work, work: Work): Promise<boolean> {
  if (work.tooLarge.length > 0) return true;
  const { git, job } = repository;
  const paths = (from: string): Promise<string[]> =>
    git.list(['diff-tree', '-r', '-z', '--name-only', from, work.tree]);
  const fork = (await wasGiven(repository, work.head))
    ? work.head
    : await git.ask('merge-base', work.head, checkout.head);
  const own = new Set(await paths(fork ?? job.baseCommit));
  return (
    (await paths(checkout.tree)).some((path) => own.has(path)) && (await paths(job.startCommit)).length > 0
  );
}

/** Drops a place that has the same files as an earlier one, or whose work is all in another place's history. */
async function distinct(repository: Repository, places: Place[]): Promise<Place[]> {
  const { git, job } = repository;
  const seen = new Set<string>();
  const unique = places.filter(
    ({ work }) => !work || work.tooLarge.length > 0 || (!seen.has(work.tree) && seen.add(work.tree)),
  );

  const [builtOn, allCommitted] = [new Set<string>(), new Set<Work>()];
  for (const { work } of unique) {
    if (!work) continue;
    const { tree } = await committedWork(repository, work.head);
    if (tree === work.tree && work.tooLarge.length === 0) allCommitted.add(work);
    const history = (await git('rev-list', work.head, '--not', job.baseCommit)).split('\n');
    for (const commit of history) if (commit !== work.head || !allCommitted.has(work)) builtOn.add(commit);
  }
  return unique.filter(({ work }) => !work || !allCommitted.has(work) || !builtOn.has(work.head));
}
