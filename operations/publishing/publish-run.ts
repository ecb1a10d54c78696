import { isRecord } from '../../domain/common/json';
import { ForgeError } from '../../domain/forge/forge';
import { FailureCode, RunFault, TryAgain } from '../../domain/run/failure';
import type { Wait } from '../../domain/run/orchestration';
import { ofType, type RunEnd, started, type StoredRun } from '../../domain/run/stored';
import { blameOwnDisk } from '../../domain/sandbox/disk';
import type { Database } from '../../store/database';
import { loadRun } from '../../store/runs';
import { readLinkedIssue } from '../issues/read-issue';
import { endUnlessEnded } from '../runs/lifecycle';
import type { NextStep } from '../runs/settle';
import type { Services } from '../services';
import { postpone, remainingWait } from './postpone';
import { type Published, type Publisher, publishWork } from './publish';

/** A longer wait for a forge is shown to the user, and left to a timer. */
const MAX_PAUSE_SECONDS = 15;

/** These say themselves what to do next. */
const OWN_FAILURES: FailureCode[] = ['secret_in_work', 'token_in_work', 'ci_unapproved', 'publish_failed'];

/** Publishes the work of a run that has been judged, and then ends the run. It throws what the run is to fail with. */
export async function publishRun(services: Services, runId: string, signal: AbortSignal): Promise<NextStep> {
  const { db, log } = services;
  const run = await loadRun(db, runId);
  if (run.finishedAt) return { finished: run.status };
  const publisher = started(ofType(run, 'sandbox', 'end'));
  if (!run.pendingEnd) throw new Error(`The run ${runId} has not been judged`);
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
    if (OWN_FAILURES.includes(error.failure.code)) throw error;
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
  if (type === 'sandbox')
    return { message: [message, pendingEnd?.message].filter(Boolean).join(' ') || null };
  const showsLink = spec.gitWorkflow === 'pull_request' && (output === null || isRecord(output));
  return {
    message: [pendingEnd?.message, message].filter(Boolean).join('\n') || null,
    output: showsLink ? { ...output, pullRequest: pullRequest ?? null } : output,
  };
}
