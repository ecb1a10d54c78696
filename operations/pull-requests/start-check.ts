import { shorten } from '../../domain/common/text';
import type { FollowedPullRequest } from '../../domain/pull-request/followed';
import { nameBase } from '../../domain/pull-request/wording';
import { SourceSpec } from '../../domain/run/spec';
import { isSourced, type StoredRun } from '../../domain/run/stored';
import { MAX_TITLE_LENGTH } from '../../domain/task/task';
import { gitAnswer } from '../../integrations/git/command';
import { contains } from '../../integrations/git/repository';
import type { Db } from '../../store/database';
import { setOpenCheck, updatePullRequest } from '../../store/pull-requests';
import { loadRun } from '../../store/runs';
import { acceptRun } from '../runs/accept';
import { mirrorWith } from '../work/mirror';
import { findGatesToRun } from './gates';
import { lacksLaterGate } from './green';
import { movedBase, type Repository } from './repository';

const TRY_AGAIN_MS = 60_000;

/** Starts a run that verifies an open pull request on its base, unless there is nothing to learn. */
export async function startCheck(repo: Repository, pull: FollowedPullRequest): Promise<void> {
  const { services, project } = repo;
  const { db } = services;
  const { number, base, baseCommit, head, commit } = pull;
  const pusher = await loadRun(db, pull.runId);
  const root = await loadRun(db, pusher.rootRunId);
  // First, so that one which cannot start holds up no other.
  await updatePullRequest(db, pull, { checkDueAt: new Date(Date.now() + TRY_AGAIN_MS) });
  if (await isStillJudged(db, pull, pusher, root)) return;

  const earlierBase = isSourced(root) && (await findEarlierBase(repo, pull));
  if (earlierBase) {
    const title = `Check #${number} on ${nameBase({ name: base, commit: baseCommit })}`;
    const requester = movedBase(
      pull,
      `base-check:${pull.id}:${Number(pull.behindSince)}:${head}:${baseCommit}`,
    );
    const check = await acceptRun(services, requester, 'base-check', async (tx) => ({
      ...{ kind: 'workflow', projectId: project.id, attempt: 1, isBackground: true, priority: 'low' },
      spec: {
        type: 'base_check',
        title: shorten(title, MAX_TITLE_LENGTH),
        ...SourceSpec.parse({ ...project, ref: baseCommit, snapshotId: null, issue: null }),
        ...{ ofRunId: root.id, pullRequestNumber: number, published: commit, base, head, earlierBase },
        gateRunIds: await findGatesToRun(tx, project, pull, pusher),
      },
    }));
    await setOpenCheck(db, pull, check.id);
  }
  await updatePullRequest(db, pull, { behindSince: null, checkDueAt: null });
}

async function isStillJudged(
  db: Db,
  { commit }: FollowedPullRequest,
  pusher: StoredRun,
  root: StoredRun,
): Promise<boolean> {
  return !pusher.finishedAt || (!root.finishedAt && lacksLaterGate(db, pusher, root.id, commit));
}

/** The base's commit that the work has. Undefined if the work was verified on the present one, or is part of it. */
async function findEarlierBase(
  { project, remote, signal }: Repository,
  { base, baseCommit, head, commit, standing }: FollowedPullRequest,
): Promise<string | undefined> {
  const mirror = { repo: await mirrorWith(project.id, remote, baseCommit, signal, base) };
  await mirrorWith(project.id, remote, head, signal);
  if (await contains(mirror, baseCommit, head)) return undefined;
  // A forced push may have taken Runtree's commit from the remote.
  const forkOf = (work: string): Promise<string | undefined> =>
    gitAnswer(['merge-base', work, baseCommit], { ...mirror, signal });
  const fork = await forkOf(commit).catch(() => forkOf(head));
  return fork === baseCommit && !standing ? undefined : fork;
}
