import { isRecord } from '../../domain/common/json';
import { ForgeError } from '../../domain/forge/forge';
import { isUnpublished } from '../../domain/publishing/publication';
import { RunFault, TryAgain } from '../../domain/run/failure';
import { formatDuration } from '../../domain/run/figures';
import type { Wait } from '../../domain/run/orchestration';
import { ofType, started, type RunEnd, type StoredRun } from '../../domain/run/stored';
import { blameOwnDisk } from '../../domain/sandbox/disk';
import type { Database, Db } from '../../store/database';
import { appendNext } from '../../store/events';
import { findRetryTime, recordWait } from '../../store/publications';
import { loadRun, lockRun } from '../../store/runs';
import { readLinkedIssue } from '../issues/read-issue';
import { advanceLanding } from '../landing/advance';
import { passToReview } from '../policy/review';
import { activateRun, endUnlessEnded } from '../runs/lifecycle';
import type { NextStep } from '../runs/settle';
import type { Services } from '../services';
import { type Published, type Publisher, publishWork } from './publish';

/** A longer wait for a forge is shown to the user, and left to a timer. */
const MAX_PAUSE_SECONDS = 15;

// A forge's rate limit may last an hour. The run waits for that on a timer, and holds no slot meanwhile.
const MAX_WAITS = 3;
const MAX_WAIT_SECONDS = 3600;

/** Publishes the work of a run that has been judged, and then ends the run. It throws what the run is to fail with. */
export async function publishRun(services: Services, runId: string, signal: AbortSignal): Promise<NextStep> {
  const { db, log } = services;
  const run = await loadRun(db, runId);
  if (run.finishedAt) return { finished: run.status };
  if (run.type === 'landing') return advanceLanding(services, run, signal);
  const publisher = started(ofType(run, 'sandbox', 'end'));
  if (!run.pendingEnd) throw new Error(`The run ${runId} has not been judged`);
  const passedOn = publisher.type === 'sandbox' && (await passToReview(services, publisher));
  if (passedOn) return { finished: passedOn };
  // Reading the issue also queues this run's report to it, which a run without a sandbox would otherwise skip.
  if (run.reusedFromRunId && run.input.issue) await readLinkedIssue(services, run);

  const published =
    (await remainingWait(db, run)) ??
    (await publishWork(services, publisher, signal).catch((error: unknown) => waitOrFail(db, run, error)));
  if ('waitMs' in published) return published;

  const status = await endUnlessEnded(db, runId, { ...run.pendingEnd, ...resultOf(publisher, published) });
  log.info({ runId, status }, 'Run finished');
  return { finished: status };
}

async function waitOrFail(db: Database, run: StoredRun, caught: unknown): Promise<Wait> {
  const error = blameOwnDisk(caught);
  if (error instanceof RunFault) {
    // These say themselves what to do next.
    if (isUnpublished(error.failure.code) || error.failure.code === 'secret_in_work') throw error;
    const fault = new RunFault('publish_failed', error.reason);
    throw error.failure.code === 'repo_unreachable' ? new TryAgain(fault) : fault;
  }
  if (!(error instanceof ForgeError)) throw error;

  const fault = new RunFault('publish_failed', error.message);
  const seconds = error.retryAfterSeconds ?? 0;
  if (!error.isTemporary) throw fault;
  if (seconds <= MAX_PAUSE_SECONDS) throw new TryAgain(fault, seconds);
  const wait = await postpone(db, run, seconds);
  if (!wait) throw fault;
  return wait;
}

/** An end's output also names its pull request, if the output is an object or empty. */
function resultOf(
  { type, spec, output, pendingEnd }: Publisher,
  { message, pullRequest }: Published,
): Pick<RunEnd, 'message' | 'output'> {
  if (type === 'sandbox') {
    return { message: [message, pendingEnd?.message].filter(Boolean).join(' ') || null };
  }
  const showsLink = spec.gitWorkflow === 'pull_request' && (output === null || isRecord(output));
  return {
    message: [pendingEnd?.message, message].filter(Boolean).join('\n') || null,
    output: showsLink ? { ...output, pullRequest: pullRequest ?? null } : output,
  };
}

/** A run can be woken before its time. */
async function remainingWait(db: Db, run: StoredRun): Promise<Wait | undefined> {
  const waitMs = ((await findRetryTime(db, run.id))?.getTime() ?? 0) - Date.now();
  return waitMs > 0 ? { waitMs } : undefined;
}

/** Undefined if the run is to wait no more. */
async function postpone(db: Database, { id }: StoredRun, seconds: number): Promise<Wait | undefined> {
  if (seconds > MAX_WAIT_SECONDS) return undefined;
  const waitMs = seconds * 1000;
  return db.$transaction(async (tx) => {
    const run = await lockRun(tx, id);
    if (run.finishedAt ?? run.cancelRequestedAt) return undefined;
    if (!(await recordWait(tx, id, new Date(Date.now() + waitMs), MAX_WAITS))) return undefined;

    const text = `The forge's rate limit has been reached. Publishing goes on in ${formatDuration(waitMs)}.`;
    await appendNext(tx, id, { type: 'notice', text });
    await activateRun(tx, run, 'waiting');
    return { waitMs };
  });
}
