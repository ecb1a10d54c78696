// Makes the run's commit, and a bundle of it within the run's limit.
import { writeFileSync } from 'node:fs';
import { MAX_PATCH_BYTES } from '../../../domain/run/patch';
import { asLines } from '../../../domain/sandbox/lfs';
import { takenFromBase, withBaseFiles } from './base-branch';
import { commitOn } from './commit';
import { fit, type Fitted, patchOf, writeWithin } from './fit';
import { lfsBlobsOf } from './lfs';
import type { Work } from './places';
import { changesBetween, contains, type Repository, treeOf } from './repository';

const SQUASHED = "The agent's commits are kept as one, since they hold files that are too large.";
const REBASED =
  "The agent's rebase is kept as a merge, since a run only adds to the commits that it began with.";

/** The file is empty if nothing has changed. Returns the files whose changes did not fit. */
export async function writeBundle(
  repository: Repository,
  work: Work,
  { file, maxBytes }: { file: string; maxBytes: number },
): Promise<string[]> {
  const { baseCommit: base, originCommit: origin, mergeCommit } = repository.job;
  const baseTree = await treeOf(repository, base);
  const head = (await contains(repository, work.head, base)) ? work.head : base;
  const heads = [work.head, ...(work.merging ?? [])];
  const fromBase = await takenFromBase(repository, heads, base);
  if (head !== work.head && fromBase.length > 0) repository.notices.push(REBASED);

  const ownSince = async (from: string): Promise<string> =>
    withBaseFiles(repository, { from, tree: work.tree, taken: await takenFromBase(repository, heads, from) });
  const from = await ownSince(base);
  const fromOrigin = base === origin ? undefined : await ownSince(origin);
  const patchFits = async (tree: string): Promise<boolean> => {
    const isWithin = async (start: string, bytes: number): Promise<boolean> =>
      writeWithin(await patchOf(repository, start, tree), '/dev/null', bytes);
    return (await isWithin(from, maxBytes)) && (!fromOrigin || isWithin(fromOrigin, MAX_PATCH_BYTES));
  };

  const bundle = async (tree: string, parent: string): Promise<boolean> => {
    const commit = await commitOn(repository, { parent, tree, fromBase });
    return writeWithin(bundleOf(repository, commit), file, maxBytes);
  };
  const keep = async ({ tree, omitted }: Fitted): Promise<boolean> => {
    writeFileSync(file, '');
    if (tree === baseTree && !mergeCommit && fromBase.length === 0) return true;
    if (!(await patchFits(tree))) return false;
    if (!(await changesAny(repository, head, omitted)) && (await bundle(tree, head))) return true;
    if (head === base || !(await bundle(tree, base))) return false;
    repository.notices.push(SQUASHED);
    return true;
  };

  const { omitted } = await fit(repository, { from, tree: work.tree, maxBytes }, keep);
  return [...work.tooLarge, ...omitted];
}

/** Not by `git bundle`, which refuses a commit that brings nothing new, as after a fast-forward to the base. */
async function* bundleOf(repository: Repository, commit: string): AsyncGenerator<Buffer> {
  const { baseCommit, history } = repository.job;
  const commits = [commit, `^${baseCommit}`, ...(history?.base ? [`^${history.base.commit}`] : [])];
  const lfs = await lfsBlobsOf(repository, commits);
  const refs = [`${commit} refs/heads/work`, ...[...lfs].map(([oid, blob]) => `${blob} refs/lfs/${oid}`)];
  yield Buffer.from(asLines(['# v2 git bundle', ...refs, '']));
  const pack = ['pack-objects', '--quiet', '--revs', '--thin', '--delta-base-offset', '--stdout'];
  yield* repository.git.stream(pack, asLines([...commits, ...lfs.values()]));
}

async function changesAny(repository: Repository, head: string, paths: string[]): Promise<boolean> {
  if (paths.length === 0) return false;
  const wanted = new Set(paths);
  return (await changesBetween(repository, repository.job.baseCommit, head)).some(({ path }) =>
    wanted.has(path),
  );
}
