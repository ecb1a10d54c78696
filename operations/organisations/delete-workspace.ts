import { conflict, invalid } from '../../domain/common/refusal';
import { counted } from '../../domain/common/text';
import type { Caller } from '../../domain/people/session';
import type { Db } from '../../store/database';
import { closeWorkspace, lockAgainstNewRuns, moveAccess } from '../../store/deleted-workspaces';
import { lockMembers, selectMembers } from '../../store/members';
import { selectWorkspacesIn, type WorkspaceRef } from '../../store/workspaces';
import { whyNeeded } from '../people/members';
import type { Services } from '../services';
import { lockWorkspaceIn } from './workspaces';

const MAX_STEPS = 3;

/** Only closes it. A worker then removes what it held: see purge.ts. */
export function deleteWorkspace(
  { db }: Services,
  caller: Caller,
  organisationId: string,
  { id: workspaceId, name }: { id: string; name: string },
): Promise<WorkspaceRef> {
  return db.$transaction(async (tx) => {
    const workspace = await lockWorkspaceIn(tx, organisationId, workspaceId);
    if (name !== workspace.name) throw invalid('name', "is not this workspace's");
    if ((await selectWorkspacesIn(tx, organisationId)).length === 1) {
      throw conflict(`${name} is the organisation's last workspace. Create another first.`);
    }
    await lockMembers(tx, { workspaceId });
    for (const member of await selectMembers(tx, { workspaceId })) {
      const need = await whyNeeded(tx, { workspaceId, userId: member.id }, member);
      if (need) throw conflict(`${need} Add them to another first.`);
    }
    await refuseIfBusy(tx, caller, workspace);

    await moveAccess(tx, workspace, caller.sessionId);
    await closeWorkspace(tx, workspaceId);
    return workspace;
  });
}

async function refuseIfBusy(tx: Db, caller: Caller, { id, name }: WorkspaceRef): Promise<void> {
  const open = await lockAgainstNewRuns(tx, id);
  if (open.length === 0) return;
  const refusal = conflict(
    `${name} has ${counted(open.length, 'run')} under way. Pause its triggers, and wait for the work to end or cancel it.`,
  );
  // A step is taken in the caller's own workspace.
  if (caller.workspaceId !== id) throw refusal;
  throw refusal.withSteps(...open.slice(0, MAX_STEPS).map((runId) => ({ action: 'cancel' as const, runId })));
}
