// Finds out from the remote what has become of a round, since a push or a merge may have had no answer.
import type { Landed } from '../../domain/batch/landing-end';
import type { PullRequest } from '../../domain/forge/forge';
import { git } from '../../integrations/git/command';
import { contains } from '../../integrations/git/repository';
import { fetchHead } from '../publishing/push';
import type { Services } from '../services';
import { mirrorWith } from '../work/mirror';
import { openSource } from '../work/source';
import { notLanded, type Round } from './round';

/** Undefined while the base is where the round was verified. */
export async function lookAtBase(
  services: Services,
  round: Round,
): Promise<Landed | { outcome: 'moved' } | undefined> {
  const { run, remote, isPushed, publication, signal } = round;
  const { projectId, origin, commit, branch, base } = publication;
  if (commit === origin || (isPushed && branch === base)) return landedAs(commit);
  const head = await fetchHead(round, base);
  if (!head) throw notLanded(`${remote.url} no longer has the branch ${base}`);
  if (head === origin) return undefined;

  await using source = await openSource(services, run, signal, [commit]);
  const treeOf = (id: string): Promise<string> => git(['rev-parse', `${id}^{tree}`], source);
  const tree = await treeOf(commit);
  // A rebase or a squash makes other commits, and the forge may be late to say that it has merged.
  const since = await git(['log', '--first-parent', '--format=%H %T', head, `^${origin}`], source);
  const withTree = since.split('\n').findLast((line) => line.endsWith(tree));
  if (withTree) return landedAs(withTree.slice(0, commit.length));

  // Read after the base, so that a merge between the two is not taken for somebody else's commit.
  const merged = await findMerged(round);
  if (merged?.commit !== commit && !(await contains(source, head, commit))) return { outcome: 'moved' };
  const taken = merged?.mergeCommit ?? (isPushed ? head : commit);
  if (taken !== commit) await mirrorWith(projectId, remote, taken, signal);
  return { ...landedAs(taken), isVerifiedTree: (await treeOf(taken)) === tree };
}

export function landedAs(commit: string): Landed {
  return { outcome: 'landed', commit, isVerifiedTree: true };
}

async function findMerged({ forge, isPushed, publication }: Round): Promise<PullRequest | undefined> {
  const { pullRequestNumber: number, branch, base, commit } = publication;
  if (!forge || !isPushed) return undefined;
  const pull = await (number ? forge.readPullRequest(number) : forge.findPullRequest(branch));
  // The branch's latest one may be an earlier round's.
  const isOwn = number !== null || pull?.commit === commit;
  return isOwn && pull?.state === 'merged' && pull.base === base ? pull : undefined;
}
