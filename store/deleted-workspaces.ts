import { messageOf } from '../domain/common/text';
import type { Db } from './database';
import { selectWorkspacesOf, type WorkspaceRef } from './workspaces';

/** Returns the roots of the runs that are open. The trigger `workspace_is_not_deleted` waits for this lock. */
export async function lockAgainstNewRuns(tx: Db, workspaceId: string): Promise<string[]> {
  await tx.$executeRaw`SELECT FROM workspaces WHERE id = ${workspaceId}::uuid FOR UPDATE`;
  const open = await tx.run.groupBy({
    by: 'rootRunId',
    where: { workspaceId, status: { in: ['queued', 'running', 'waiting'] } },
  });
  return open.map(({ rootRunId }) => rootRunId);
}

/** That trigger's refusal of a run. */
export function isWorkspaceClosed(error: unknown): boolean {
  return messageOf(error).includes('the workspace has been deleted');
}

/** Moves the first token, which stands for a password, and one session to another workspace of their user's. */
export async function moveAccess(
  tx: Db,
  { id: workspaceId, organisationId }: WorkspaceRef,
  sessionId: string | null,
): Promise<void> {
  const elsewhere = async (userId: string): Promise<{ workspaceId?: string }> => {
    const others = (await selectWorkspacesOf(tx, userId)).filter(({ id }) => id !== workspaceId);
    return {
      workspaceId: (others.find((other) => other.organisationId === organisationId) ?? others[0])?.id,
    };
  };
  for (const { id, userId } of await tx.token.findMany({ where: { workspaceId, ownsAccount: true } })) {
    await tx.token.update({ where: { id }, data: await elsewhere(userId) });
  }
  const session = sessionId && (await tx.session.findFirst({ where: { id: sessionId, workspaceId } }));
  if (session) await tx.session.update({ where: { id: session.id }, data: await elsewhere(session.userId) });
}

/** From here on nobody can reach the workspace, nothing starts in it or is sent from it, and its names are free. */
export async function closeWorkspace(tx: Db, workspaceId: string): Promise<void> {
  const where = { workspaceId };
  const now = new Date();
  await tx.workspace.update({
    where: { id: workspaceId },
    // No request can name this, since a name has no space.
    data: { deletedAt: now, name: `deleted ${workspaceId}`, formerNames: [] },
  });
  await tx.member.updateMany({ where: { workspaceId, removedAt: null }, data: { removedAt: now } });
  await tx.session.deleteMany({ where });
  await tx.token.deleteMany({ where });
  await tx.invitation.deleteMany({ where });
  await tx.project.updateMany({ where, data: { archivedAt: now } });
  await tx.trigger.updateMany({
    where,
    data: { pausedAt: now, pauseReason: 'The workspace has been deleted.' },
  });
  await tx.channel.updateMany({ where, data: { enabled: false } });
}

export async function selectLiveWorkspaceIds(db: Db): Promise<string[]> {
  return (await db.workspace.findMany({ where: { deletedAt: null }, select: { id: true } })).map(
    ({ id }) => id,
  );
}

/** Those of the ids that no project has. */
export async function filterUnknownProjects(db: Db, ids: string[]): Promise<string[]> {
  const projects = await db.project.findMany({ where: { id: { in: ids } }, select: { id: true } });
  const known = new Set(projects.map(({ id }) => id));
  return ids.filter((id) => !known.has(id));
}
