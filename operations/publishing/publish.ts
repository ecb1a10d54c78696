// Every step looks before it acts, so publishing can be repeated from any point.
import type { PullRequest } from '../../domain/forge/forge';
import { describeHeldBack, marker } from '../../domain/publishing/description';
import type { Publication, PublishSettings, PullRequestAddress } from '../../domain/publishing/publication';
import { RunFault } from '../../domain/run/failure';
import { commitLeftBy, type Started, type StoredRun } from '../../domain/run/stored';
import type { Forge } from '../../integrations/forges/forge';
import type { Db } from '../../store/database';
import { findPublished, insertPublication } from '../../store/publications';
import { loadRun } from '../../store/runs';
import { findChanges } from '../../store/work';
import type { Services } from '../services';
import { forgeOf, remoteOf, rootOf } from '../work/repository';
import { announcePullRequest, announcePush } from './announce';
import { historyOf, summarizeWork } from './history';
import { commentOnce } from './notice';
import { proposeWork } from './pull-request';
import { pushWork, type Push } from './push';
import { postStatusNow } from './status';
import { chooseTarget } from './target';

export type Publisher = StoredRun<'sandbox' | 'end'> & Started;

export interface Published {
  pullRequest?: PullRequestAddress;
  /** Says why, where less happened than was asked for. */
  message?: string;
}

const FROM_UPLOAD =
  'Nothing was pushed, since the run began from an uploaded checkout. The work is its diff. To publish, start from the remote.';

export async function publishWork(
  services: Services,
  run: Publisher,
  signal: AbortSignal,
): Promise<Published> {
  const { db } = services;
  const settings: PublishSettings = run.spec;
  const commit = commitLeftBy(run);
  const root = await rootOf(db, run);
  const obstacle = await whyNothingToPush(db, run);
  if (obstacle) return { message: obstacle };

  const history = await historyOf(db, root);
  const remote = await remoteOf(services, root);
  const forge = await forgeOf(services, root);
  const publication = await insertPublication(db, {
    ...(await chooseTarget(db, remote, history, settings.branch, signal)),
    runId: run.id,
    rootRunId: root.id,
    projectId: run.projectId,
    origin: run.originCommit,
    commit,
  });
  const { branch, base } = publication;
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
  const push = { run, root, history, remote, publication, signal };
  const result = await pushWork(services, push);
  if (result === 'held_back') return holdBack(services, push, forge, latest);
  if (result === 'overtaken' && (await wasPushedByAnother(db, publication, run))) {
    const linked = latest?.state === 'open' && (await announcePullRequest(services, run, latest));
    return { ...linked, message: `${branch} has this work already, and more.` };
  }
  await announcePush(services, run, commit, branch);

  signal.throwIfAborted();
  if (!forge) {
    const message = `The work is on ${branch}. The project has no forge to open a pull request on.`;
    return proposes ? { message } : {};
  }
  const linked =
    proposes &&
    (await announcePullRequest(services, run, await proposeWork(services, forge, push, settings)));
  return { ...linked, message: await postStatusNow(services, run) };
}

export async function whyNothingToPush(db: Db, run: Publisher): Promise<string | undefined> {
  const changes = await findChanges(db, run.projectId, { from: run.originCommit, to: commitLeftBy(run) });
  if (changes?.files === 0 && !changes.merged) return 'Nothing has changed, so nothing was pushed.';
  return (await rootOf(db, run)).spec.snapshotId ? FROM_UPLOAD : undefined;
}

async function wasPushedByAnother(db: Db, { commit }: Publication, run: StoredRun): Promise<boolean> {
  const earlier = await findPublished(db, run, run.projectId, { commit, pushed: true });
  return earlier !== null && earlier.runId !== run.id;
}

async function holdBack(
  services: Services,
  { run, history, publication }: Push,
  forge: Forge | null,
  latest: PullRequest | null | undefined,
): Promise<Published> {
  const cause = `Nothing was pushed, since ${publication.branch} has commits that would be lost`;
  if (!forge || latest?.state !== 'open') {
    const nextStep = 'The work is kept. Delete the branch once it has been merged, then publish again.';
    throw new RunFault('publish_failed', cause, nextStep);
  }
  const text = describeHeldBack(publication, await summarizeWork(services, history));
  const thread = { kind: 'pull_request', number: latest.number } as const;
  await commentOnce(forge, thread, marker('held', publication.commit), text);
  return {
    ...(await announcePullRequest(services, run, latest)),
    message: `${cause}. The pull request has a comment instead.`,
  };
}
