import type { Page } from '../../domain/common/page';
import type { Workspace, WorkspaceQuery } from '../../domain/people/people';
import { conflict, Refusal } from '../../domain/common/refusal';
import type { Caller } from '../../domain/people/session';
import { moveSession } from '../../store/sessions';
import { filterByHolding, selectWorkspacesOf } from '../../store/workspaces';
import type { Services } from '../services';

/** An API token sees only its own workspace. */
export async function listWorkspaces(
  { db }: Services,
  caller: Caller,
  { holding }: WorkspaceQuery = {},
): Promise<Page<Workspace>> {
  const all = await selectWorkspacesOf(db, caller.userId);
  const visible = all.filter(({ id }) => caller.ownsAccount || id === caller.workspaceId);
  return { items: holding ? await filterByHolding(db, visible, holding) : visible, nextCursor: null };
}

export async function switchWorkspace(services: Services, caller: Caller, id: string): Promise<Workspace> {
  const workspace = (await listWorkspaces(services, caller)).items.find((each) => each.id === id);
  if (!workspace) throw new Refusal('not_found', `You are no member of a workspace ${id}.`);
  if (!caller.sessionId) {
    throw conflict('A token has no session to move. Name the workspace in the header Runtree-Workspace.');
  }
  await moveSession(services.db, caller.sessionId, id);
  return workspace;
}
