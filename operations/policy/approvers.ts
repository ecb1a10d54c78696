// What the policy makes of the approvals that wait. It is not stored, since members and the policy change meanwhile.
import { conflict, Refusal } from '../../domain/common/refusal';
import type { Actor, Scope } from '../../domain/common/shapes';
import {
  describeApprovers,
  mayChoose,
  NO_WAIVER,
  NOBODY_ELSE,
  othersAmong,
} from '../../domain/policy/approvers';
import { hasPolicy } from '../../domain/policy/policy';
import type { Run } from '../../domain/run/run';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { selectMembers } from '../../store/members';
import { loadProjects } from '../../store/projects';
import { selectStarters } from '../../store/starters';

/** Sets `whoMayApprove`, and a `warning` where that is nobody. */
export async function limitApprovers(db: Db, scope: Scope, runs: Run[]): Promise<void> {
  const waiting = runs.filter(({ kind, finishedAt }) => kind === 'human' && !finishedAt);
  const projects = waiting.length > 0 ? (await loadProjects(db, scope)).filter(hasPolicy) : [];
  if (projects.length === 0) return;
  const members = await selectMembers(db, scope);
  const starters = await selectStarters(db, ...waiting.map(({ rootRunId }) => rootRunId));

  for (const run of waiting) {
    const { spec, projectId, rootRunId } = run;
    const policy = projects.find(({ id }) => id === projectId);
    if (spec.type !== 'human' || !policy) continue;
    if (policy.requireProof && spec.offer?.unverified.length) {
      run.whoMayApprove = [];
      run.warning = NO_WAIVER;
    } else if (policy.requireOtherApprover) {
      const own = starters.filter(({ subjectId }) => subjectId === rootRunId);
      run.whoMayApprove = othersAmong(members, spec.approvers, own);
      if (run.whoMayApprove.length === 0) run.warning ??= whyNobodyCanApprove(spec.approvers);
    }
  }
}

function whyNobodyCanApprove(approvers: string[] | null): string {
  const advice = approvers
    ? 'Cancel the run, and start it with a further approver.'
    : 'Have an admin invite another member, or cancel the run.';
  return `Nobody can approve this. ${NOBODY_ELSE} ${advice}`;
}

export async function refuseIfBarred(
  tx: Db,
  actor: Actor,
  stored: StoredRun<'human'>,
  choice: string,
): Promise<void> {
  const run = { ...stored };
  await limitApprovers(tx, actor, [run]);
  if (mayChoose(run, run.spec.choices, actor.name, choice)) return;
  if (run.warning === NO_WAIVER) throw conflict(NO_WAIVER);
  const others = run.warning ?? describeApprovers(run) ?? '';
  throw new Refusal(
    'forbidden',
    `You have started or steered this work, so you cannot approve it. ${others}`,
  );
}
