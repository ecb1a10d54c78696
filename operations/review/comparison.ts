// The two trees that a run's diff compares, in a scratch repository.
import { identityOf } from '../../domain/run/commit-identity';
import { diffRange, type Run } from '../../domain/run/run';
import { isItemVisit, type SourcedRun, type Started } from '../../domain/run/stored';
import { git } from '../../integrations/git/command';
import { borrowObjects, contains, markShallow, shallowCommits } from '../../integrations/git/repository';
import { loadRun } from '../../store/runs';
import type { Range } from '../../store/work';
import type { Services } from '../services';
import { ownWorkOf } from '../work/commits';
import { withLfsContents } from '../work/lfs-work';
import { mergeTrees } from '../work/merge-tree';
import { ownWork } from '../work/own-work';
import { itemOrRootOf, rootOf } from '../work/repository';
import { openSource, type Source } from '../work/source';

/** Conflict markers name the commits that are made here, and should read the same each time. */
const ALWAYS_THE_SAME = identityOf(null, { GIT_AUTHOR_DATE: '@0 +0000', GIT_COMMITTER_DATE: '@0 +0000' });

export type RunWithCommit = Run & Started & { commit: string };

export interface Comparison extends Range {
  repo: string;
  close(): Promise<void>;
}

export async function compare(
  services: Services,
  run: RunWithCommit,
  since: RunWithCommit | 'origin' | undefined,
  signal: AbortSignal,
): Promise<Comparison> {
  const sources: Source[] = [];
  const close = async (): Promise<void> => {
    for (const source of sources) await source[Symbol.asyncDispose]();
  };
  const open = async (of: RunWithCommit): Promise<[Source, SourcedRun]> => {
    const stored = await loadRun(services.db, of.id);
    const sourced =
      stored.type === 'sandbox'
        ? stored
        : { ...(await rootOf(services.db, stored)), originCommit: stored.originCommit };
    const source = await openSource(services, sourced, signal, [of.baseCommit, of.commit]);
    sources.push(source);
    return [source, sourced];
  };

  try {
    const [source, sourced] = await open(run);
    const { commit } = run;
    let from = commit;
    if (typeof since === 'object') {
      const [earlierSource] = await open(since);
      from = await earlierOnSameBase(
        source,
        await workOf(services, run),
        earlierSource,
        await workOf(services, since),
      );
    } else {
      const range = diffRange(run, { since });
      if (range) ({ from } = await ownWorkOf(services, sourced, source, range));
    }
    return { repo: source.repo, from, to: await withLfsContents(source, { from, to: commit }), close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** What an item's work stands on is no part of it, and differs once it has been sent back on top of others. */
async function workOf({ db }: Services, { id, originCommit, commit }: RunWithCommit): Promise<Range> {
  const whole = await itemOrRootOf(db, await loadRun(db, id));
  return { from: (isItemVisit(whole) && whole.baseCommit) || originCommit, to: commit };
}

/** The earlier work as it would be on the base that `work` has. Where it clashes with that base, it has conflict markers. */
async function earlierOnSameBase(
  source: Source,
  work: Range,
  earlierSource: Source,
  earlierWork: Range,
): Promise<string> {
  const [commit, earlier] = [work.to, earlierWork.to];
  const { repo, target } = source;
  const { from: base } = await ownWork(source, work);
  const { from: earlierBase } = await ownWork(earlierSource, earlierWork);
  await borrowObjects(repo, earlierSource.repo);
  await markShallow(repo, await shallowCommits(earlierSource.repo));

  // A revision begins at the branch's head, so its origin is earlier work, and no base.
  const goesOn =
    (await contains(source, commit, earlier)) &&
    !(target && (await contains(source, target.commit, earlier)));
  if (goesOn) return (await ownWork(source, { from: earlier, to: commit })).from;

  // Git before 2.40 takes no merge base as an argument, so the three trees get a history of their own.
  const commitOf = (tree: string, ...parent: string[]): Promise<string> =>
    git(['commit-tree', `${tree}^{tree}`, ...parent, '-m', 'Compare'], { repo, env: ALWAYS_THE_SAME });
  const parent = ['-p', await commitOf(earlierBase)];
  const theirs = { name: 'of the earlier run', commit: await commitOf(earlier, ...parent) };
  return commitOf((await mergeTrees(source, await commitOf(base, ...parent), theirs)).tree);
}
