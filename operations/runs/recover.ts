import { failure, isProviderLimit } from '../../domain/run/failure';
import { planRecovery, type RecoveryPlan } from '../../domain/run/recovery';
import type { RunEnd, SandboxRun, StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { findProfile } from '../../store/profiles';
import { readProject } from '../../store/projects';
import { lockTask } from '../../store/tasks';
import { activateRun, createRun } from './lifecycle';
import { inherit } from './successor';

/**
 * Makes the attempt that takes over from one that met a provider's limit, if its profile asks for one.
 * Returns how the run ends in the light of that. The caller holds the tree's lock.
 */
export async function recoverRun(tx: Db, run: StoredRun, end: RunEnd): Promise<RunEnd> {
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
