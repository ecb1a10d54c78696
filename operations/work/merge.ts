import type { Author } from '../../domain/project/project';
import { identityOf } from '../../domain/run/commit-identity';
import { mergeMessage } from '../../domain/run/commit-message';
import { SandboxSpec } from '../../domain/run/spec';
import type { GroupRun, StoredRun } from '../../domain/run/stored';
import type { Variables } from '../../domain/sandbox/environment';
import { git } from '../../integrations/git/command';
import { contains } from '../../integrations/git/repository';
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
  const [maker] = await loadRuns(db, { rootRunId: group.rootRunId, kind: 'agent', commit: theirs });
  return commitAs(source, {
    tree,
    parents: [ours, theirs],
    message: mergeMessage(key, group),
    date: group.createdAt,
    author,
    variables: variablesOf(maker),
  });
}

interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  /** With a fixed date, a repeated step makes the same commit. */
  date: string;
  /** Runtree itself by default. */
  author?: Author | null;
  /** Those of the agent whose work it is. */
  variables?: Variables;
}

export function commitAs({ repo, signal }: Source, commit: NewCommit): Promise<string> {
  const { tree, parents, message, date, author } = commit;
  const commitWith = (variables?: Variables): Promise<string> => {
    const env = { GIT_AUTHOR_DATE: date, GIT_COMMITTER_DATE: date, ...identityOf(author, variables) };
    const contents = [tree, ...parents.flatMap((parent) => ['-p', parent]), '-m', message];
    return git(['commit-tree', ...contents], { repo, signal, env });
  };
  if (!commit.variables) return commitWith();
  // The branch's own log has said so, if git refuses its variables.
  return commitWith(commit.variables).catch(() => commitWith());
}

export function variablesOf(agent: StoredRun | undefined): Variables {
  return agent?.type === 'sandbox' ? { ...agent.spec.profile?.env, ...agent.spec.env } : {};
}
