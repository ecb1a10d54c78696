// Makes the run's commit, and a bundle of it within the run's limit.
import { writeFileSync } from 'node:fs';
import { MAX_PATCH_BYTES, PATCH } from '../../../domain/run/patch';
import { fit, type Fitted, writeWithin } from './fit';
import type { Work } from './places';
import { changesBetween, contains, type Repository, treeOf } from './repository';

const SQUASHED = "The agent's commits are kept as one, since they hold files that are too large.";

/** The file is empty if nothing has changed. Returns the files whose changes did not fit. */
export async function writeBundle(
  repository: Repository,
  work: Work,
  { file, maxBytes }: { file: string; maxBytes: number },
): Promise<string[]> {
  const { baseCommit: base, mergeCommit } = repository.job;
  const baseTree = await treeOf(repository, base);
  const head = (await contains(repository, work.head, base)) ? work.head : base;

  const bundle = async (tree: string, parent: string): Promise<boolean> => {
    await repository.git('update-ref', 'refs/heads/work', await commitOn(repository, parent, tree));
    return writeWithin(repository, ['bundle', 'create', '-', `${base}..refs/heads/work`], file, maxBytes);
  };
  const keep = async ({ tree, omitted }: Fitted): Promise<boolean> => {
    writeFileSync(file, '');
    if (tree === baseTree && !mergeCommit) return true;
    if (!(await patchFits(repository, tree, maxBytes))) return false;
    if (!(await changesAny(repository, head, omitted)) && (await bundle(tree, head))) return true;
    if (head === base || !(await bundle(tree, base))) return false;
    repository.notices.push(SQUASHED);
    return true;
  };

  const { omitted } = await fit(repository, { from: base, tree: work.tree, maxBytes }, keep);
  return [...work.tooLarge, ...omitted];
}

async function patchFits(repository: Repository, tree: string, maxBytes: number): Promise<boolean> {
  const { baseCommit: base, originCommit: origin } = repository.job;
  const isWithin = (from: string, bytes: number): Promise<boolean> =>
    writeWithin(repository, [...PATCH, from, tree], '/dev/null', bytes);
  return (await isWithin(base, maxBytes)) && (base === origin || isWithin(origin, MAX_PATCH_BYTES));
}

/** Commits the tree on the parent, or returns the parent if there is nothing to add to it. */
async function commitOn(repository: Repository, parent: string, tree: string): Promise<string> {
  const { mergeCommit, commitMessage } = repository.job;
  const stillToMerge =
    mergeCommit && !(await contains(repository, parent, mergeCommit)) ? ['-p', mergeCommit] : [];
  return stillToMerge.length === 0 && tree === (await treeOf(repository, parent))
    ? parent
    : repository.git('commit-tree', tree, '-p', parent, ...stillToMerge, '-m', commitMessage);
}

async function changesAny(repository: Repository, head: string, paths: string[]): Promise<boolean> {
  if (paths.length === 0) return false;
  const wanted = new Set(paths);
  return (await changesBetween(repository, repository.job.baseCommit, head)).some(({ path }) =>
    wanted.has(path),
  );
}
