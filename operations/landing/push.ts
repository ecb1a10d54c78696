// Pushes a round: to the base itself, or to the branch of its pull request.
import { someOf } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import { pushTo } from '../../integrations/git/remote';
import { announcePush } from '../publishing/announce';
import { inspectWork, newCommits } from '../publishing/inspect-work';
import { fetchHead, losesNothing, prepareToPush } from '../publishing/push';
import type { Services } from '../services';
import { lfsFilesIn } from '../work/lfs-work';
import { openSource, type Source } from '../work/source';
import { notLanded, type Round, stopIfCancelled } from './round';

const MAX_NAMED = 5;

/** A repository with the round's commits, once they are known to hold no secret. */
export async function openInspected(services: Services, round: Round): Promise<Source> {
  const { run, signal } = round;
  const source = await openSource(services, run, signal, [run.commit]);
  try {
    await prepareToPush(services, round, source, { from: run.originCommit, to: run.commit });
    return source;
  } catch (error) {
    await using opened = source;
    const isLeak =
      error instanceof RunFault && ['secret_in_work', 'token_in_work'].includes(error.failure.code);
    if (!isLeak) throw error;
    const keys = await itemsWithSecrets(services, round, opened);
    const advice = `That comes with ${someOf(keys.slice(0, MAX_NAMED), keys.length)}. Revoke what is real. Then have its agent take it out, or approve only the other items.`;
    throw new RunFault(error.failure.code, error.reason, advice);
  }
}

async function itemsWithSecrets(services: Services, { run, root }: Round, source: Source): Promise<string[]> {
  const keys = [];
  let from = run.originCommit;
  for (const { key, commit } of run.spec.items) {
    if (commit === from) continue;
    const range = { from, to: commit };
    const lfsFiles = await lfsFilesIn(source, newCommits(source, range));
    const { secret, findings } = await inspectWork(services, root, source, range, lfsFiles);
    if (secret ?? findings.length > 0) keys.push(key);
    from = commit;
  }
  return keys;
}

/** Returns why the base did not take the commit, if it did not. */
export async function fastForward(
  services: Services,
  round: Round,
  source: Source,
): Promise<string | undefined> {
  const { remote, publication, signal } = round;
  const { commit, base: branch, origin: expected } = publication;
  await stopIfCancelled(services, round);
  try {
    return (await pushTo(source.repo, remote, { commit, branch, expected }, signal))
      ? undefined
      : `${branch} has moved`;
  } catch (error) {
    if (error instanceof RunFault && error.failure.code === 'publish_failed') return error.reason;
    throw error;
  }
}

/** The branch gets exactly the round's commit, in place of an earlier one of Runtree's. */
export async function pushBranch(services: Services, round: Round, source: Source): Promise<void> {
  const { run, remote, publication, signal } = round;
  const { commit, branch } = publication;
  const expected = await fetchHead(round, branch);
  if (expected !== commit) {
    const mayPush = !expected || (await losesNothing(services, round, source, expected));
    await stopIfCancelled(services, round);
    if (!mayPush || !(await pushTo(source.repo, remote, { commit, branch, expected }, signal))) {
      throw pushedByAnother(branch);
    }
  }
  await announcePush(services, run, commit, branch);
}

export function pushedByAnother(branch: string): RunFault {
  return notLanded(
    `Somebody has changed ${branch}, and Runtree neither drops their commits nor lands them unverified`,
    'Merge that branch yourself, or keep what you need of it and delete it. Then approve the items again.',
  );
}
