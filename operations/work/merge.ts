import { identityOf } from '../../domain/run/commit-identity';
import { mergeMessage } from '../../domain/run/commit-message';
import { SandboxSpec } from '../../domain/run/spec';
import type { GroupRun } from '../../domain/run/stored';
import type { Variables } from '../../domain/sandbox/environment';
import { git } from '../../integrations/git/command';
import { contains } from '../../integrations/git/repository';
import type { Db } from '../../store/database';
import { readProject } from '../../store/projects';
import { loadRuns } from '../../store/runs';
import type { Services } from '../services';
import { storeCommit } from './commits';
import { mergeTrees } from './merge-tree';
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
    const merged = await mergeOne(services, group, source, commit, branch);
    if (typeof merged !== 'string') {
      await storeCommit(services, group, source, commit);
      return { commit, merge: { ...branch, files: merged } };
    }
    commit = merged;
  }
  await storeCommit(services, group, source, commit);
  return { commit };
}

/** The merged commit, or the files that clash. */
async function mergeOne(
  { db }: Services,
  group: GroupRun,
  source: Source,
  ours: string,
  { key, commit: theirs }: { key: string; commit: string },
): Promise<string | string[]> {
  if (await contains(source, ours, theirs)) return ours;
  if (await contains(source, theirs, ours)) return theirs;
  const { tree, conflicts } = await mergeTrees(source, ours, { name: key, commit: theirs });
  if (conflicts.length > 0) return conflicts;

  const { author } = await readProject(db, group, group.projectId);
  const commitAs = (variables?: Variables): Promise<string> => {
    // With a fixed date, a repeated merge makes the same commit.
    const dates = { GIT_AUTHOR_DATE: group.createdAt, GIT_COMMITTER_DATE: group.createdAt };
    const env = { ...dates, ...identityOf(author, variables) };
    const contents = [tree, '-p', ours, '-p', theirs, '-m', mergeMessage(key, group)];
    return git(['commit-tree', ...contents], { repo: source.repo, env });
  };
  // The branch's own log has said so, if git refuses its variables.
  return commitAs(await variablesOf(db, group, theirs)).catch(() => commitAs());
}

/** Those of the agent that made the commit. */
async function variablesOf(db: Db, { rootRunId }: GroupRun, commit: string): Promise<Variables> {
  const [maker] = await loadRuns(db, { rootRunId, kind: 'agent', commit });
  return maker?.type === 'sandbox' ? { ...maker.spec.profile?.env, ...maker.spec.env } : {};
}
