import { ForgeError } from '../../domain/forge/forge';
import type { FollowedPullRequest } from '../../domain/pull-request/followed';
import { nextRead } from '../../domain/pull-request/pace';
import type { Db } from '../../store/database';
import { queueIssueReports } from '../../store/landings';
import { recordPullRequestState, setOpenCheck, updatePullRequest } from '../../store/pull-requests';
import { setWakeDue } from '../../store/run-state';
import { loadRun, loadRuns, lockRun } from '../../store/runs';
import { cancelRuns } from '../runs/lifecycle';
import type { Repository } from './repository';

const ASK_AGAIN_MS = 3_600_000;

/** Asks the forge, and records what it says. Returns whether the pull request is open as it was, and may be acted on. */
export async function readState(
  { services: { db, log }, forge }: Repository,
  pull: FollowedPullRequest,
): Promise<boolean> {
  const putOff = async (later: Date | null): Promise<false> => {
    await updatePullRequest(db, pull, { readDueAt: later, checkDueAt: pull.checkDueAt && later });
    return false;
  };
  let found;
  try {
    found = await forge.readPullRequest(pull.number).catch(unlessGone);
  } catch (err) {
    if (concernsWholeProject(err)) throw err;
    // It would otherwise stay the first that is due, and no other would get its turn.
    log.warn({ projectId: pull.projectId, number: pull.number, err }, 'A pull request will be read again');
    return putOff(nextRead(pull, Date.now()));
  }
  // The project may now name another repository, which has that number too.
  if (!found || (found.url !== pull.url && found.branch !== pull.branch)) {
    return putOff(new Date(Date.now() + ASK_AGAIN_MS));
  }

  const { state, base } = found;
  await db.$transaction(async (tx) => {
    if (state !== pull.state) await changeState(tx, pull, state);
    const closedAt = state === pull.state ? pull.closedAt : null;
    await updatePullRequest(tx, pull, {
      base,
      readDueAt: nextRead({ ...pull, state, closedAt }, Date.now()),
    });
  });
  return state === 'open' && base === pull.base;
}

function concernsWholeProject(error: unknown): boolean {
  if (!(error instanceof ForgeError)) return false;
  return error.fault === 'auth' || error.fault === 'rate_limit' || error.retryAfterSeconds !== undefined;
}

function unlessGone(error: unknown): undefined {
  if (error instanceof ForgeError && error.fault === 'not_found') return undefined;
  throw error;
}

async function changeState(
  tx: Db,
  pull: FollowedPullRequest,
  state: FollowedPullRequest['state'],
): Promise<void> {
  const runIds = await recordPullRequestState(tx, pull, state);
  for (const run of await loadRuns(tx, { id: { in: runIds }, kind: 'end' })) {
    if (run.type !== 'landing') continue;
    // What the batch, or its successor, offers may stand on this pull request.
    if (!(await loadRun(tx, run.rootRunId)).finishedAt) await setWakeDue(tx, [run.rootRunId], true);
    if (!run.finishedAt) await setWakeDue(tx, [run.id], true);
    else if (state === 'merged' && run.id === pull.runId) await queueIssueReports(tx, run, 'landed');
  }

  const check = pull.openCheckRunId && (await lockRun(tx, pull.openCheckRunId));
  if (check && !check.finishedAt) {
    await cancelRuns(tx, [check], `Cancelled, since the pull request is ${state}`);
  }
  await setOpenCheck(tx, pull, null);
  // What has moved while it was closed, or was never checked, then counts as a move.
  await updatePullRequest(tx, pull, { baseCommit: '', behindSince: null, checkDueAt: null });
}
