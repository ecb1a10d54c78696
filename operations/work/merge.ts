import { storable } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import { SandboxSpec } from '../../domain/run/spec';
import type { GroupRun } from '../../domain/run/stored';
import { git, gitAgrees, GitError } from '../../integrations/git/command';
import type { Services } from '../services';
import { storeCommit } from './commits';
import { openSource, type Source } from './source';

/** Merges in order, and stops at the first branch that clashes. What has been merged is stored either way. */
export async function mergeCommits(
  services: Services,
  group: GroupRun,
  onto: string,
  branches: { key: string; commit: string }[],
  signal: AbortSignal,
): Promise<{ commit: string } & Pick<SandboxSpec, 'merge'>> {
  const changed = branches.filter(({ commit }) => commit !== group.baseCommit);
  if (changed.length === 0) return { commit: onto };
  await using source = await openSource(services, group, signal, [
    onto,
    ...changed.map(({ commit }) => commit),
  ]);

  let commit = onto;
  for (const branch of changed) {
    const merged = await mergeOne(source, commit, branch, group.createdAt);
    if (typeof merged !== 'string') {
      await storeCommit(services, group, source, commit);
      return { commit, merge: { ...branch, files: merged } };
    }
    commit = merged;
  }
  await storeCommit(services, group, source, commit);
  return { commit };
}

/** The merged commit, or the files that clash. It needs no checkout, so no repository's merge driver can run. */
async function mergeOne(
  source: Source,
  ours: string,
  { key, commit: theirs }: { key: string; commit: string },
  date: string,
): Promise<string | string[]> {
  const { repo } = source;
  if (await gitAgrees(['merge-base', '--is-ancestor', theirs, ours], { repo })) return ours;
  if (await gitAgrees(['merge-base', '--is-ancestor', ours, theirs], { repo })) return theirs;

  let tree: string;
  try {
    tree = await git(
      ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ours, theirs],
      source,
    );
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const [clashingTree, ...files] = error.stdout.toString().split('\0');
    if (error.isAnswer && clashingTree) return files.filter(Boolean).map(storable);
    throw new RunFault(
      'checkout_failed',
      `The branch ${key} could not be merged: ${error.message}`,
      'Merging needs git 2.38 or later on the worker.',
    );
  }

  // With a fixed date, a repeated merge makes the same commit.
  const env = { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date };
  const identity = ['-c', 'user.name=Runtree', '-c', 'user.email=runtree@localhost'];
  const contents = [tree.replace('\0', ''), '-p', ours, '-p', theirs];
  return git([...identity, 'commit-tree', ...contents, '-m', `Merge branch ${key}`], { repo, env });
}
