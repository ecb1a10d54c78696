// Every step looks before it acts, so publishing can be repeated from any point.
import { blameOwnDisk } from '../../domain/sandbox/disk';
import { type Failure, failure, type FailureCode, RunFault } from '../../domain/run/failure';
import { ForgeError, type PullRequest } from '../../domain/forge/forge';
import { describeHeldBack, marker } from '../../domain/publishing/description';
import type { Inspection } from '../../domain/publishing/inspection';
import type { Publication, PublishSettings, PullRequestLink } from '../../domain/publishing/publication';
import type { Forge } from '../../integrations/forges/forge';
import type { Remote } from '../../integrations/git/remote';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { findPublished, insertPublication, recordPullRequest, recordPush } from '../../store/publications';
import { loadRun, lockRun, type StoredRun } from '../../store/runs';
import { findChanges } from '../../store/work';
import type { Services } from '../services';
import { admitWork } from './admit';
import { commentOnce } from './comment-once';
import { accountOf, type History, historyOf } from './history';
import { forgeOf, remoteOf, rootOf, type RootRun } from '../work/repository';
import { patiently } from './patience';
import { postpone, remainingWait, type Wait } from './postpone';
import { proposeWork } from './pull-request';
import { chooseTarget, startsAfresh } from './target';

export interface Push {
  root: RootRun;
  remote: Remote;
  publication: Publication;
  /** Only such work may take the place of Runtree's earlier commits. */
  startsAfresh: boolean;
  /** Is shown what the commits hold just before they are pushed, and throws to stop that. */
  admit: (inspection: Inspection) => Promise<void>;
}

/** What only a worker can do. It holds the work back where pushing would drop somebody's commits. */
export type Pusher = (push: Push) => Promise<'pushed' | 'overtaken' | 'held_back'>;

export interface Published {
  pullRequest?: PullRequestLink;
  /** Says why, where less happened than was asked for. */
  message?: string;
  failure?: Failure;
}

/** A longer wait for a forge is left to a timer, so that it holds no slot and a cancel ends it. */
const MAX_PAUSE_SECONDS = 15;

/** These say themselves what to do next. */
const OWN_FAILURES: FailureCode[] = ['secret_in_work', 'token_in_work', 'ci_unapproved', 'publish_failed'];

const FROM_UPLOAD =
  'Nothing was pushed, since the run began from an uploaded checkout. The work is its diff. To publish, start from the remote.';

export async function publish(
  services: Services,
  push: Pusher,
  run: StoredRun,
  settings: PublishSettings,
  signal: AbortSignal,
): Promise<Published | Wait> {
  const root = await rootOf(services.db, run);
  const range = { from: run.originCommit ?? '', to: run.commit ?? '' };
  const changes = await findChanges(services.db, run.projectId, range);
  if (changes?.files === 0) return { message: 'Nothing has changed, so nothing was pushed.' };
  if (root.spec.snapshotId) return { message: FROM_UPLOAD };
  const wait = await remainingWait(services.db, run);
  if (wait) return wait;

  try {
    const deliver = (): Promise<Published> => deliverWork(services, push, { run, root, settings }, signal);
    return await patiently(signal, deliver, MAX_PAUSE_SECONDS);
  } catch (caught) {
    const error = blameOwnDisk(caught);
    if (error instanceof ForgeError) {
      const seconds = error.passing ? (error.retryAfterSeconds ?? 0) : 0;
      const postponed = seconds > MAX_PAUSE_SECONDS && (await postpone(services.db, run, seconds));
      return postponed || { failure: failure('publish_failed', error.message) };
    }
    if (!(error instanceof RunFault)) throw error;
    const isOwn = OWN_FAILURES.includes(error.failure.code);
    return { failure: isOwn ? error.failure : failure('publish_failed', error.reason) };
  }
}

async function deliverWork(
  services: Services,
  push: Pusher,
  { run, root, settings }: { run: StoredRun; root: RootRun; settings: PublishSettings },
  signal: AbortSignal,
): Promise<Published> {
  const { db } = services;
  const history = await historyOf(db, root);
  const remote = await remoteOf(services, root);
  const forge = await forgeOf(services, root);
  const publication = await insertPublication(db, {
    ...(await chooseTarget(db, remote, history, settings.branch, signal)),
    runId: run.id,
    rootRunId: root.id,
    projectId: run.projectId,
    origin: run.originCommit ?? '',
    commit: run.commit ?? '',
  });
  const { branch, base, commit } = publication;
  const proposes = settings.gitWorkflow === 'pull_request';
  if (proposes && branch === base) {
    throw new RunFault(
      'publish_failed',
      `A pull request needs a branch other than ${base}`,
      'Correct `branch`.',
    );
  }

  const latest = proposes ? await forge?.findPullRequest(branch) : undefined;
  if ((await loadRun(db, run.id)).cancelRequestedAt) return {};
  if (root.input.revision && latest && latest.state !== 'open') {
    return { message: `Nothing was pushed, since the pull request has been ${latest.state}.` };
  }
  const result = await push({
    root,
    remote,
    publication,
    startsAfresh: startsAfresh(history, publication),
    admit: (inspection) => admitWork(db, root, run, inspection),
  });
  if (result === 'held_back') return holdBack(services, { run, history, publication }, forge, latest);
  if (result === 'overtaken' && (await wasPushedByAnother(db, run))) {
    const linked = latest?.state === 'open' && (await link(services, run, latest));
    return { ...linked, message: `${branch} has this work already, and more.` };
  }
  await announce(services, run, 'pushed', `Pushed ${commit.slice(0, 8)} to ${branch}`, (tx) =>
    recordPush(tx, run, branch),
  );

  if (!proposes) return {};
  if (!forge) {
    return { message: `The work is on ${branch}. The project has no forge to open a pull request on.` };
  }
  return link(services, run, await proposeWork(services, forge, history, publication, settings));
}

async function wasPushedByAnother(db: Db, run: StoredRun): Promise<boolean> {
  const earlier = await findPublished(db, run, run.projectId, { commit: run.commit ?? '', pushed: true });
  return earlier !== null && earlier.runId !== run.id;
}

async function holdBack(
  services: Services,
  { run, history, publication }: { run: StoredRun; history: History; publication: Publication },
  forge: Forge | null,
  latest: PullRequest | null | undefined,
): Promise<Published> {
  const cause = `Nothing was pushed, since ${publication.branch} has commits that would be lost`;
  if (!forge || latest?.state !== 'open') {
    const nextStep =
      'The work is kept. Delete the branch once it has been merged, and `runtree publish` tries again.';
    throw new RunFault('publish_failed', cause, nextStep);
  }
  const text = describeHeldBack(publication, await accountOf(services, history));
  await commentOnce(
    forge,
    { kind: 'pull_request', number: latest.number },
    marker('held', publication.commit),
    text,
  );
  return {
    ...(await link(services, run, latest)),
    message: `${cause}. The pull request has a comment instead.`,
  };
}

async function link(services: Services, run: StoredRun, { number, url }: PullRequest): Promise<Published> {
  const pullRequest = { number, url };
  await announce(services, run, 'proposed', `Pull request: ${url}`, (tx) =>
    recordPullRequest(tx, run, pullRequest),
  );
  return { pullRequest };
}

/** In the root's log too, which is the one that a person follows. */
async function announce(
  { db }: Services,
  run: StoredRun,
  step: string,
  text: string,
  record: (tx: Db) => Promise<void>,
): Promise<void> {
  await db.$transaction(async (tx) => {
    await lockRun(tx, run.id);
    await record(tx);
    for (const id of new Set([run.id, run.rootRunId])) {
      await appendOnce(tx, id, `${step}:${run.id}`, [{ type: 'notice', text }]);
    }
  });
}
