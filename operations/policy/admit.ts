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
import { selectStarters } from '../../store/starters';
import { noteStarters } from './starters';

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
  const advice = approvals.includes(null)
    ? 'Have an admin invite another member, or leave this to whoever began the work.'
    : 'Name a further approver, or have somebody else start it.';
  throw conflict(`Nobody could approve this. ${NOBODY_ELSE} ${advice}`);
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
