// Does the jobs of store/jobs.ts. A job is done at least once, so its handler must be safe to run twice.
import { answerInSlack } from '../operations/chat/slack';
import { postQuestion } from '../operations/issues/post-question';
import { postReply } from '../operations/issues/post-reply';
import { postReport } from '../operations/issues/post-reports';
import { tellItemsIssue } from '../operations/landing/issues';
import { sendNotification } from '../operations/notifications/send';
import { postQueuedStatus } from '../operations/publishing/status';
import type { Services } from '../operations/services';
import { sendTraces } from '../operations/traces/send';
import { handleDelivery } from '../operations/triggers/handle';
import { NO_DELIVERY_IS_AHEAD } from '../store/deliveries';
import {
  ALWAYS,
  CLAIM_MS,
  claimJob,
  deleteJob,
  type Job,
  type JobCondition,
  type JobKind,
  type JobResult,
  postponeJob,
  renewClaim,
  selectDueKinds,
} from '../store/jobs';
import { CHANNEL_IS_NOT_PAUSED } from '../store/notifications';
import { REPORT_IS_DUE, RUN_HAS_ENDED } from '../store/reports';
import { COLLECTOR_HAS_WORK } from '../store/unsent-runs';
import { HOUR, MINUTE, SECOND, type Step } from './repeat';

interface Handling {
  /** One that throws is tried again. To give up, it records why and answers `done`. */
  handler: (services: Services, job: Job) => Promise<JobResult>;
  readyWhen: JobCondition;
  /** On each worker. */
  atOnce: number;
  /** The pause doubles with each failed try. */
  backoff: [first: number, longest: number];
  /** After a search that found none ready. For a kind whose jobs are due long before they are ready. */
  searchPause?: number;
}

const KINDS: Record<JobKind, Handling> = {
  notification: {
    handler: sendNotification,
    readyWhen: CHANNEL_IS_NOT_PAUSED,
    atOnce: Infinity,
    backoff: [SECOND, 10 * MINUTE],
  },
  slack: { handler: answerInSlack, readyWhen: ALWAYS, atOnce: Infinity, backoff: [SECOND, MINUTE] },
  // A short backoff, since the deliveries behind it wait too.
  delivery: {
    handler: handleDelivery,
    readyWhen: NO_DELIVERY_IS_AHEAD,
    atOnce: 4,
    backoff: [2 * SECOND, MINUTE],
  },
  question: { handler: postQuestion, readyWhen: ALWAYS, atOnce: 4, backoff: [5 * SECOND, 10 * MINUTE] },
  reply: { handler: postReply, readyWhen: ALWAYS, atOnce: 1, backoff: [5 * SECOND, 10 * MINUTE] },
  report: {
    handler: postReport,
    readyWhen: REPORT_IS_DUE,
    atOnce: 1,
    backoff: [2 * MINUTE, 24 * HOUR],
    searchPause: 2 * SECOND,
  },
  landed: { handler: tellItemsIssue, readyWhen: ALWAYS, atOnce: 2, backoff: [5 * SECOND, HOUR] },
  traces: {
    handler: sendTraces,
    readyWhen: COLLECTOR_HAS_WORK,
    atOnce: 8,
    backoff: [2 * SECOND, MINUTE],
    searchPause: 2 * SECOND,
  },
  status: { handler: postQueuedStatus, readyWhen: RUN_HAS_ENDED, atOnce: 2, backoff: [5 * SECOND, HOUR] },
};

/** Starts the jobs that are due, and does not wait for them: a slow one holds up no other. */
export function jobStarter(services: Services): Step {
  const kinds = Object.keys(KINDS) as JobKind[];
  const starters = new Map(kinds.map((kind) => [kind, starterOf(services, kind)]));
  return async (signal) => {
    const due = await selectDueKinds(services.db);
    await Promise.all(due.map(async (kind) => starters.get(kind)?.(signal)));
  };
}

function starterOf(services: Services, kind: JobKind): Step {
  const { db, log } = services;
  const { readyWhen, atOnce, searchPause = 0 } = KINDS[kind];
  let running = 0;
  let searchAt = 0;

  const workFrom = async (first: Job, signal: AbortSignal): Promise<void> => {
    let job: Job | undefined = first;
    while (job) {
      await doJob(services, kind, job);
      job = signal.aborted ? undefined : await claimJob(db, kind, readyWhen);
    }
  };

  return async (signal) => {
    while (running < atOnce && performance.now() >= searchAt && !signal.aborted) {
      const job = await claimJob(db, kind, readyWhen);
      if (!job) {
        searchAt = performance.now() + searchPause;
        return;
      }
      running++;
      void workFrom(job, signal)
        .catch((err: unknown) => log.warn({ kind, err }, 'The job queue could not be updated'))
        .finally(() => running--);
    }
  };
}

async function doJob(services: Services, kind: JobKind, job: Job): Promise<void> {
  const { db, log } = services;
  // A renewal that fails only lets the claim run out.
  const renewal = setInterval(() => void renewClaim(db, job).catch(() => undefined), CLAIM_MS / 4);
  const { next, afterMs = 0 } = await KINDS[kind].handler(services, job).catch((err: unknown): JobResult => {
    log.warn({ kind, jobId: job.id, err }, 'A job will be tried again');
    return { next: 'retry' };
  });
  clearInterval(renewal);

  if (next === 'done') await deleteJob(db, job);
  else if (next === 'wait') await postponeJob(db, job, afterMs, false);
  else await postponeJob(db, job, Math.max(afterMs, backoffMs(kind, job.tries)), true);
}

export function backoffMs(kind: JobKind, tries: number): number {
  const [first, longest] = KINDS[kind].backoff;
  return Math.min(first * 2 ** (tries - 1), longest);
}
