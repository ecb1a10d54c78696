// Pushes stored work from a scratch repository, in which no agent has ever run.
import { buffer } from 'node:stream/consumers';
import { type Inspection, listFindings, reasonNotToPush } from '../../domain/publishing/inspection';
import type { Publication } from '../../domain/publishing/publication';
import { RunFault } from '../../domain/run/failure';
import type { SourcedRun, Started, StoredRun } from '../../domain/run/stored';
import { wasApproved } from '../../domain/workflow/trail';
import { git, gitStream } from '../../integrations/git/command';
import { headOf, pushTo, type Remote } from '../../integrations/git/remote';
import { contains } from '../../integrations/git/repository';
import type { Db } from '../../store/database';
import { selectPublicationsOn } from '../../store/publications';
import type { Range } from '../../store/work';
import { enforcePolicy } from '../policy/enforce';
import type { Services } from '../services';
import { lfsOf } from '../work/lfs-fetch';
import { type LfsFile, lfsFilesIn } from '../work/lfs-work';
import { mirrorWith } from '../work/mirror';
import { openSource, type Source } from '../work/source';
import type { History } from './history';
import { inspectWork, newCommits } from './inspect-work';
import { tellRunAndRoot } from './notice';
import { startsAfresh } from './target';

/** A run's work, and where it goes. */
export interface Push {
  run: StoredRun & Started;
  root: SourcedRun;
  history: History;
  remote: Remote;
  publication: Publication;
  signal: AbortSignal;
}

const MAX_ROUNDS = 10;
const LAST_LOOK_MS = 5000;

/** Holds the work back where pushing would drop somebody's commits. */
export async function pushWork(
  services: Services,
  push: Push,
): Promise<'pushed' | 'overtaken' | 'held_back'> {
  const { root, history, remote, publication, signal } = push;
  const { projectId, branch, commit, origin } = publication;
  await mirrorWith(projectId, remote, origin, signal);
  await using source = await openSource(services, root, signal, [commit]);

  // A cancel may stop git after the remote has taken the commit.
  const hasArrived = async (error: unknown): Promise<true> => {
    if (signal.aborted && (await headOf(remote, branch, AbortSignal.timeout(LAST_LOOK_MS))) === commit) {
      return true;
    }
    throw error;
  };

  // Only work that starts afresh may take the place of Runtree's earlier commits.
  const mayReplace = async (head: string): Promise<boolean> =>
    startsAfresh(history, publication) && losesNothing(services, push, source, head);

  // Each round means that somebody has just moved the branch.
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const head = await fetchHead(push, branch);
    if (head && (await contains(source, head, commit))) return head === commit ? 'pushed' : 'overtaken';
    const addsToHead = head !== null && (await contains(source, commit, head));
    if (head && !addsToHead && !(await mayReplace(head))) return 'held_back';

    // What the branch has already is not judged again: a person may have let it through.
    const from = addsToHead && (await contains(source, head, origin)) ? head : origin;
    await prepareToPush(services, push, source, { from, to: commit });
    const pushing = pushTo(source.repo, remote, { commit, branch, expected: head }, signal);
    if (await pushing.catch(hasArrived)) return 'pushed';
  }
  throw new RunFault('publish_failed', `${branch} moved during each of ${MAX_ROUNDS} tries to push to it`);
}

/** Throws unless the commits may be pushed, and uploads their files of Git LFS. */
export async function prepareToPush(
  services: Services,
  push: Push,
  source: Source,
  range: Range,
): Promise<void> {
  await enforcePolicy(services, push, range.to);
  const lfsFiles = await lfsFilesIn(source, newCommits(source, range));
  await admitWork(services.db, push, await inspectWork(services, push.root, source, range, lfsFiles));
  await uploadLfsFiles(source, push.remote, lfsFiles);
}

export async function fetchHead(
  { remote, publication, signal }: Push,
  branch: string,
): Promise<string | null> {
  const head = await headOf(remote, branch, signal);
  if (head) await mirrorWith(publication.projectId, remote, head, signal);
  return head;
}

/** Before their commits, so that the remote never has a pointer without its file. */
async function uploadLfsFiles(source: Source, remote: Remote, files: LfsFile[]): Promise<void> {
  if (files.length === 0) return;
  const lfs = await lfsOf(source, remote);
  await lfs.upload(files, ({ blob }) => buffer(gitStream(['cat-file', 'blob', blob], source)));
}

/** Whether every commit that the branch would lose is Runtree's own, or has been merged. */
export async function losesNothing(
  { db }: Services,
  push: Push,
  source: Source,
  head: string,
): Promise<boolean> {
  const { projectId, branch, base, commit } = push.publication;
  const baseHead = await fetchHead(push, base);
  const lost = new Set(await commitsBetween(source, { origin: commit, commit: head }, baseHead));
  const earlier = (await selectPublicationsOn(db, projectId, branch)).filter((each) => lost.has(each.commit));
  for (const each of earlier) for (const own of await commitsBetween(source, each)) lost.delete(own);
  // A branch without a commit of Runtree's is somebody else's, even if all of it has been merged.
  return lost.size === 0 && (earlier.length > 0 || branch.startsWith('runtree/'));
}

async function commitsBetween(
  source: Source,
  { origin, commit }: Pick<Publication, 'origin' | 'commit'>,
  alsoExcluded?: string | null,
): Promise<string[]> {
  const excluded = alsoExcluded ? [origin, alsoExcluded] : [origin];
  const listing = await git(['rev-list', commit, '--not', ...excluded], source);
  return listing.split('\n').filter(Boolean);
}

/** Throws unless the run's commit may be pushed. The log lists each token that was found, and who passed it. */
async function admitWork(db: Db, { run, root }: Push, inspection: Inspection): Promise<void> {
  const consent = root.input.consent?.commit === run.commit ? root.input.consent : undefined;
  const passesFixtures = consent?.passesFixtures ?? false;

  if (inspection.findings.length > 0) {
    const heading = consent?.passesFixtures
      ? `${consent.by} has passed these as fixtures:`
      : 'These look like tokens or private keys:';
    const text = `${heading}\n${listFindings(inspection.findings)}`;
    await tellRunAndRoot(db, run, 'findings', text);
  }
  // A landing has checked that a person approved each of its items.
  const isApproved = consent !== undefined || run.type === 'landing' || wasApproved(run.trail, run.commit);
  const objection = reasonNotToPush(inspection, { passesFixtures, isApproved });
  if (objection) throw objection;
}
