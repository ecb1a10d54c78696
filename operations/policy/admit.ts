// Work that could never meet its project's policy is turned away before it has cost anything.
import { conflict, invalid } from '../../domain/common/refusal';
import type { Actor } from '../../domain/common/shapes';
import { NOBODY_ELSE, othersAmong } from '../../domain/policy/approvers';
import { approversAhead, missingStep, setsOutToPublish } from '../../domain/policy/look-ahead';
import { describePolicy } from '../../domain/policy/policy';
import type { Project } from '../../domain/project/project';
import type { StoredRun } from '../../domain/run/stored';
import type { Verify } from '../../domain/sandbox/environment';
import type { Db } from '../../store/database';
import { selectMembers } from '../../store/members';
import { readProject } from '../../store/projects';
import { loadRoot } from '../../store/runs';
import { addStarters, selectStarters } from '../../store/starters';
import { noteStarters } from './starters';

const LAST_APPROVER =
  "By the project's review policy, only you can approve this work, and you could not once you had steered it. Leave this to whoever began the work, or send the work back when it asks for your approval.";

/** For a root that the transaction has just made. With `keepsStarters`, the requester only reviews or publishes the work. */
export async function admitRoot(
  tx: Db,
  requester: Actor,
  root: StoredRun,
  keepsStarters = false,
): Promise<void> {
  if (!keepsStarters) await noteStarters(tx, requester, root);
  const [publishes, approvals] = [setsOutToPublish(root), approversAhead(root)];
  if (!publishes && approvals.length === 0) return;

  const project = await readProject(tx, root, root.projectId);
  // A replay from a node cannot change its workflow, and may bring its approval along. What it lacks, a review can add.
  const isFromNode = root.replayPath.length > 0;
  if (publishes && !isFromNode) refuseMissingStep(project, root);
  if (!project.requireOtherApprover || approvals.length === 0 || (isFromNode && !root.input.followUp)) return;
  const [members, starters] = [await selectMembers(tx, root), await selectStarters(tx, root.id)];
  if (approvals.some((approvers) => othersAmong(members, approvers, starters).length > 0)) return;
  throw conflict(`Nobody could approve this. ${NOBODY_ELSE} ${adviceOnApprovers(root, approvals)}`);
}

function adviceOnApprovers({ triggerContext, taskId }: StoredRun, approvals: (string[] | null)[]): string {
  if (!approvals.includes(null)) return 'Name a further approver, or have somebody else start it.';
  const saved = triggerContext.triggerId ? 'trigger' : taskId && 'task';
  const anew = saved ? `, have one person make the ${saved} anew` : '';
  return `Have an admin invite another member${anew}, or leave this to whoever began the work.`;
}

/** Makes a starter of somebody who steers work that is under way, unless they are the last who could approve it. */
export async function admitSteering(tx: Db, run: StoredRun, name: string): Promise<void> {
  if ((await readProject(tx, run, run.projectId)).requireOtherApprover) {
    const [members, starters] = [await selectMembers(tx, run), await selectStarters(tx, run.rootRunId)];
    const approvals = approversAhead(await loadRoot(tx, run));
    const left = new Set(approvals.flatMap((approvers) => othersAmong(members, approvers, starters)));
    if (left.size === 1 && left.has(name)) throw conflict(LAST_APPROVER);
  }
  await addStarters(tx, run, run.rootRunId, { names: [name] });
}

function refuseMissingStep(project: Project, { spec }: StoredRun): void {
  const step = missingStep(spec, project);
  if (!step) return;
  const saved = spec.type === 'workflow' && spec.workflow && 'id' in spec.workflow && spec.workflow;
  throw conflict(
    `The review policy of ${project.name} asks for ${describePolicy(project)}, so this workflow could never publish. Before its end, put ${step}.`,
  ).withSteps(...(saved ? [{ action: 'edit', of: 'workflow', id: saved.id } as const] : []));
}

export function refuseOwnVerify({ name, requireProof }: Project, verify: Verify | undefined): void {
  if (requireProof && verify) {
    throw invalid('verify', `must be left out, since the review policy of ${name} asks for its own commands`);
  }
}
