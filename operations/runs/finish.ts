import { failure, isProviderLimit } from '../../domain/run/failure';
import { planRecovery, type RecoveryPlan } from '../../domain/run/recovery';
import { CANCELLED, failedWith, RunStatus } from '../../domain/run/status';
import type { RunEnd, SandboxRun, StoredRun } from '../../domain/run/stored';
import { loadUnfinishedBelow } from '../../store/children';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { findProfile } from '../../store/profiles';
import { readProject } from '../../store/projects';
import { loadRun, lockRun } from '../../store/runs';
import { lockTask } from '../../store/tasks';
import type { Services } from '../services';
import { activateRun, cancelRuns, createRun, endOrPublish } from './lifecycle';
import { handOutSlots } from './slots';
import { inherit } from './successor';
import { tellTemporal } from './tell-temporal';
import { typeOf } from './types';
import { failureIn, type Judgement, type RunObservation } from './types/type';

/** Judges a run by what its Temporal workflow saw. A run whose work is to be published first stays open. */
export async function finishRun(
  services: Services,
  runId: string,
  observed: RunObservation,
): Promise<RunStatus | 'publish'> {
  const { db, temporal, log } = services;
  const { status, end } = await db.$transaction(async (tx) => {
    const run = await lockRun(tx, runId);
    if (run.finishedAt) return { status: run.status, end: run };

    const end = await judge(tx, run, observed);
    if (run.executor === 'workflowRun') {
      await cancelRuns(tx, await loadUnfinishedBelow(tx, run), 'The workflow has ended');
    }
    return { status: await endOrPublish(tx, run, end), end };
  });
  if (status !== 'publish') log.info({ runId, status, code: end.failure?.code }, 'Run finished');

  // A node's next attempt is started by its parent.
  const next = end.continuedInRunId ? await loadRun(db, end.continuedInRunId) : undefined;
  if (next && !next.parentRunId) await tellTemporal(services, next.id, temporal.start(next));
  await handOutSlots(services);
  return status;
}

/** A cancellation that was accepted before this wins. */
async function judge(tx: Db, run: StoredRun, observed: RunObservation): Promise<Judgement> {
  const end = (await typeOf(run).judge?.(run, tx, observed)) ?? failedWith(failureIn(observed));
  if (observed.cancelled ?? run.cancelRequestedAt) return { ...end, ...CANCELLED, publish: false };
  return recoverRun(tx, run, end);
}

/**
 * Makes the attempt that takes over from one that met a provider's limit, if its profile asks for one.
 * Returns how the run ends in the light of that. The caller holds the tree's lock.
 */
async function recoverRun(tx: Db, run: StoredRun, end: RunEnd): Promise<RunEnd> {
  if (run.type !== 'sandbox') return end;
  const { onLimit } = run.spec.profile ?? {};
  const { code } = end.failure ?? {};
  if (!onLimit || !run.taskId || !isProviderLimit(code)) return end;

  const task = await lockTask(tx, run, run.taskId);
  const archived =
    !run.parentRunId && (task.archivedAt ?? (await readProject(tx, run, run.projectId)).archivedAt);
  const fallback = onLimit.action === 'fallback' ? await findProfile(tx, run, onLimit.profileId) : null;
  const plan = archived
    ? { whyNot: 'No attempt follows, since the task or its project is archived.' }
    : planRecovery(run, onLimit, { retryAt: run.halt?.retryAt, fallback, now: Date.now() });

  const cause = run.halt?.cause ?? 'The provider has refused to go on';
  if ('whyNot' in plan) return { ...end, failure: failure(code, cause, plan.whyNot) };
  const next = await createAttempt(tx, run, task.attempt + 1, plan);
  return { ...end, failure: failure(code, cause, plan.announcement), continuedInRunId: next.id };
}

async function createAttempt(
  tx: Db,
  run: SandboxRun,
  attempt: number,
  { spec, recovery }: Exclude<RecoveryPlan, { whyNot: string }>,
): Promise<StoredRun> {
  const next = await createRun(tx, run, { ...inherit.recovery(run, recovery), attempt, spec });

  const when = recovery.notBefore ? ` at ${recovery.notBefore}` : '';
  const profile = spec.profile ? `, with the profile ${spec.profile.name}` : '';
  const text = `Takes over from attempt ${run.attempt}${when}${profile}.`;
  await appendOnce(tx, next.id, 'recovery', [{ type: 'notice', text }]);
  if (recovery.notBefore) await activateRun(tx, next, 'waiting');
  return next;
}
