import { failure, isProviderLimit } from '../../domain/run/failure';
import { planRecovery, type RecoveryPlan } from '../../domain/run/recovery';
import type { SandboxSpec } from '../../domain/run/spec';
import type { Db } from '../../store/database';
import { appendOnce } from '../../store/events';
import { findProfile } from '../../store/profiles';
import { readProject } from '../../store/projects';
import type { RunEnd } from '../../store/run-state';
import type { StoredRun } from '../../store/runs';
import { lockTask } from '../../store/tasks';
import { activateRun, createRun } from './lifecycle';

type AgentRun = StoredRun<SandboxSpec>;

/**
 * Makes the attempt that takes over from one that met a provider's limit, if its profile asks for one.
 * Returns how the run ends in the light of that. The caller holds the tree's lock.
 */
export async function recoverRun(tx: Db, run: AgentRun, end: RunEnd): Promise<RunEnd> {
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
  run: AgentRun,
  attempt: number,
  { spec, recovery }: Exclude<RecoveryPlan, { whyNot: string }>,
): Promise<StoredRun> {
  const { kind, projectId, taskId, triggerKind, triggerContext, trail, originCommit, baseCommit } = run;
  const { rootRunId, parentRunId, ancestorIds, nodeId, visit, retry, commit, changes } = run;
  const next = await createRun(tx, run, {
    ...{ kind, projectId, taskId, triggerKind, triggerContext, trail, originCommit, baseCommit },
    ...(parentRunId && { rootRunId, parentRunId, ancestorIds, nodeId, visit, retry, follows: [run.id] }),
    // Until it has work of its own, so that none is lost if it never starts.
    ...(!spec.merge && commit && { commit, changes: changes ?? undefined }),
    attempt,
    spec,
    input: { ...run.input, recovery },
    followUpOfRunId: run.id,
  });

  const when = recovery.notBefore ? ` at ${recovery.notBefore}` : '';
  await appendOnce(tx, next.id, 'recovery', [
    {
      type: 'notice',
      text: `Takes over from attempt ${run.attempt}${when}, with the profile ${spec.profile?.name ?? ''}.`,
    },
  ]);
  if (recovery.notBefore) await activateRun(tx, next, 'waiting');
  return next;
}
