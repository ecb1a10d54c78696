// The step of a landing's Temporal workflow, once the landing has checked its round.
import { askAgainAfter, endOfLanding, type Outcome } from '../../domain/batch/landing-end';
import { ForgeError } from '../../domain/forge/forge';
import { RunFault } from '../../domain/run/failure';
import type { Wait } from '../../domain/run/orchestration';
import type { RunStatus } from '../../domain/run/status';
import { blameOwnDisk } from '../../domain/sandbox/disk';
import { msSince } from '../../domain/workflow/step';
import { appendNext } from '../../store/events';
import { queueIssueReports, recordMessage } from '../../store/landings';
import { findPublication, findPush } from '../../store/publications';
import { setWakeDue } from '../../store/run-state';
import { loadRun, lockRun } from '../../store/runs';
import { announcePush } from '../publishing/announce';
import { tellRunAndRoot } from '../publishing/notice';
import { postStatusNow } from '../publishing/status';
import { activateRun, endRun, endUnlessEnded } from '../runs/lifecycle';
import type { NextStep } from '../runs/settle';
import type { Services } from '../services';
import { lookAtBase } from './look';
import { concludePullRequest } from './pull-request';
import { Cancelled, type Landing, notLanded, openRound, type Round } from './round';
import { takeStep } from './step';

const LAST_LOOK_MS = 30_000;
const WAIT_FOR_CANCEL_MS = 30_000;

export async function advanceLanding(
  services: Services,
  run: Landing,
  signal: AbortSignal,
): Promise<NextStep> {
  await setWakeDue(services.db, [run.id], false);
  try {
    const round = await openRound(services, run, signal);
    const step = await takeStep(services, round);
    if ('obstacle' in step) return await wait(services, run, step.obstacle);
    return {
      finished: await ('end' in step
        ? endUnlessEnded(services.db, run.id, step.end)
        : end(services, round, step)),
    };
  } catch (caught) {
    const error = blameOwnDisk(caught);
    if (error instanceof Cancelled) return { waitMs: WAIT_FOR_CANCEL_MS };
    // An outage or a rate limit must not cost a person another decision.
    if (error instanceof ForgeError && error.isTemporary) {
      return wait(services, run, error.message, error.retryAfterSeconds);
    }
    if (error instanceof ForgeError) throw notLanded(error.message);
    if (!(error instanceof RunFault) || error.advice) throw error;
    if (error.failure.code === 'repo_unreachable') return wait(services, run, error.reason);
    throw notLanded(error.reason);
  }
}

/** For a run that is about to fail or be cancelled. If it is a landing whose round is on the base, that counts instead. */
export async function endIfLanded(services: Services, runId: string): Promise<void> {
  const { db } = services;
  const run = await loadRun(db, runId);
  if (run.type !== 'landing' || run.finishedAt || !(await findPublication(db, runId))) return;
  const signal = AbortSignal.timeout(LAST_LOOK_MS);
  try {
    const round = await openRound(services, run, signal);
    const seen = await lookAtBase(services, round);
    if (seen?.outcome === 'landed') await end(services, round, seen);
    else await recordMessage(db, runId, 'Nothing has landed.');
  } catch (error) {
    if (!(error instanceof ForgeError || error instanceof RunFault || signal.aborted)) throw error;
    const text = `Whether the base branch has taken ${run.commit.slice(0, 8)} could not be found out.`;
    await recordMessage(db, runId, text);
    await tellRunAndRoot(db, run, 'unknown', text);
  }
}

/** What has reached the remote outranks a cancel. */
async function end(services: Services, round: Round, outcome: Outcome): Promise<RunStatus> {
  const { run, publication } = round;
  const { origin, commit, base } = publication;
  const isFastForward =
    outcome.outcome === 'landed' && commit !== origin && !(await findPush(services.db, run.id));
  if (isFastForward) await announcePush(services, run, commit, base);
  if (outcome.outcome === 'landed') await concludePullRequest(services, round);
  const note = outcome.outcome === 'moved' ? undefined : await postStatusNow(services, run);

  return services.db.$transaction(async (tx) => {
    const now = await lockRun(tx, run.id);
    if (now.finishedAt) return now.status;
    const final = endOfLanding({ ...now, spec: run.spec }, publication, outcome, note);
    if (outcome.outcome !== 'moved' && round.forge) await queueIssueReports(tx, run, outcome.outcome);
    await endRun(tx, now, final);
    return final.status;
  });
}

async function wait({ db }: Services, run: Landing, obstacle: string, leastSeconds = 0): Promise<Wait> {
  const waitMs = askAgainAfter(msSince(run.startedAt), obstacle, leastSeconds);
  await db.$transaction(async (tx) => {
    const now = await lockRun(tx, run.id);
    if (now.finishedAt ?? now.message === obstacle) return;
    await recordMessage(tx, run.id, obstacle);
    for (const id of [run.id, run.rootRunId]) {
      await appendNext(tx, id, { type: 'notice', text: obstacle });
    }
    await activateRun(tx, now, 'waiting');
  });
  return { waitMs };
}
