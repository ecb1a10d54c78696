import { identityOf } from '../../../domain/run/commit-identity';
import { gitIn, throwIfDiskFull } from '../git';
import { contains, type Repository, treeOf } from './repository';

const VARIABLES_REFUSED =
  "Git refuses the run's GIT_AUTHOR_ or GIT_COMMITTER_ variables, so the commit is made without them.";

/**
 * Commits the tree on the parent, or returns the parent if there is nothing to add to it.
 * `fromBase` are commits of the base branch that the tree has taken in.
 */
export async function commitOn(
  repository: Repository,
  { parent, tree, fromBase }: { parent: string; tree: string; fromBase: string[] },
): Promise<string> {
  const { job, gitDir, notices } = repository;
  const { mergeCommit, commitMessage, history } = job;
  const stillToMerge: string[] = [];
  for (const commit of mergeCommit ? [mergeCommit] : fromBase) {
    if (!(await contains(repository, parent, commit))) stillToMerge.push(commit);
  }
  if (stillToMerge.length === 0 && tree === (await treeOf(repository, parent))) return parent;

  const mergesBase = !mergeCommit && stillToMerge.length > 0;
  const message = mergesBase
    ? commitMessage.replace(/.*/, () => `Merge branch ${history?.base?.name ?? ''}`)
    : commitMessage;
  const parents = [parent, ...stillToMerge].flatMap((commit) => ['-p', commit]);
  const commitAs = (variables?: Record<string, string>): Promise<string> => {
    const git = gitIn(gitDir, { GIT_DIR: gitDir, ...identityOf(job.author, variables) });
    return git('commit-tree', tree, ...parents, '-m', message);
  };
  return commitAs(job.env).catch(async (error: unknown) => {
    throwIfDiskFull(error);
    const commit = await commitAs();
    if (!notices.includes(VARIABLES_REFUSED)) notices.push(VARIABLES_REFUSED);
    return commit;
  });
}
