// What the agent has taken from the base branch, by a merge or a rebase, is not its work.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { changesBetween, contains, editTree, type Repository } from './repository';

/** Whether the commit is history that the sandbox was given. */
export async function wasGiven(repository: Repository, commit: string): Promise<boolean> {
  const { originCommit, history } = repository.job;
  if (!history) return false;
  const tips = new Set([originCommit, history.base?.commit ?? originCommit]);
  for (const tip of tips) if (await contains(repository, tip, commit)) return true;
  return false;
}

/** The commits that a merge which has not been committed is to join. */
export function mergeHeads({ hasAgentHistory }: Repository, gitDir: string): string[] {
  const file = join(gitDir, 'MERGE_HEAD');
  return hasAgentHistory && existsSync(file)
    ? (readFileSync(file, 'utf8').match(/^[0-9a-f]{40}$/gm) ?? [])
    : [];
}

/** The latest commits of the base branch that `heads` have, and `since` lacks. */
export async function takenFromBase(
  repository: Repository,
  heads: string[],
  since: string,
): Promise<string[]> {
  const { history, originCommit } = repository.job;
  if (!history?.base || history.base.commit === originCommit) return [];
  const shared = await repository.git.ask('merge-base', '--all', history.base.commit, ...heads);
  const taken: string[] = [];
  for (const commit of shared?.split('\n') ?? []) {
    if (!(await contains(repository, since, commit))) taken.push(commit);
  }
  return taken;
}

/** `from`, with those files of `tree` that are just as one of the `taken` commits has them. */
export async function withBaseFiles(
  repository: Repository,
  { from, tree, taken }: { from: string; tree: string; taken: string[] },
): Promise<string> {
  let start = from;
  for (const commit of taken) {
    const own = new Set((await changesBetween(repository, commit, tree)).map(({ path }) => path));
    const backwards = await changesBetween(repository, tree, start);
    const theirs = backwards.filter(({ path }) => !own.has(path));
    start = await editTree(
      repository,
      start,
      theirs.flatMap(({ undo }) => undo),
    );
  }
  return start;
}
