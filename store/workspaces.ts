import type { Workspace } from '../domain/people/people';
import { type Database, type Db, lockName } from './database';
import { upsertMember } from './members';
import { hashOf } from './hashed-secrets';
import { insertOrganisation, insertOwner } from './organisations';
import { startingWith } from './paging';

export async function readInstallId(db: Db): Promise<string> {
  return (await db.install.findFirstOrThrow()).id;
}

export async function insertWorkspace(
  tx: Db,
  { name, organisationId }: Pick<Workspace, 'name' | 'organisationId'>,
  admin: { userId: string; name: string },
): Promise<Workspace> {
  const { id } = await tx.workspace.create({ data: { name, organisationId } });
  await upsertMember(tx, { workspaceId: id, userId: admin.userId, name: admin.name, role: 'admin' });
  return { id, name, organisationId, role: 'admin' };
}

/** A workspace in a new organisation of the same name. Its owner is a new user, `admin`, who has only this token until they set a password. */
export async function insertWorkspaceWithAdmin(
  tx: Db,
  name: string,
  { token, isInstallAdmin }: { token: string; isInstallAdmin: boolean },
): Promise<void> {
  const { id: userId } = await tx.user.create({ data: { isInstallAdmin } });
  const organisationId = await insertOrganisation(tx, name);
  await insertOwner(tx, organisationId, userId);
  const { id: workspaceId } = await insertWorkspace(tx, { name, organisationId }, { userId, name: 'admin' });
  await tx.token.create({
    data: { hash: hashOf(token), workspaceId, userId, name: 'first token', role: 'admin', ownsAccount: true },
  });
}

export async function insertFirstWorkspace(db: Database, token: string): Promise<void> {
  await db.$transaction(async (tx) => {
    await lockName(tx, 'first-workspace');
    if ((await tx.workspace.count()) === 0) {
      await insertWorkspaceWithAdmin(tx, 'default', { token, isInstallAdmin: true });
    }
  });
}

export function readWorkspace(db: Db, id: string): Promise<Omit<Workspace, 'role'>> {
  return db.workspace.findUniqueOrThrow({
    where: { id },
    select: { id: true, name: true, organisationId: true },
  });
}

export async function findWorkspaceId(db: Db, name: string): Promise<string | undefined> {
  return (await db.workspace.findUnique({ where: { name } }))?.id;
}

/** In the order in which the user joined them. */
export async function selectWorkspacesOf(db: Db, userId: string): Promise<Workspace[]> {
  const memberships = await db.member.findMany({
    where: { userId, removedAt: null },
    include: { workspace: true },
    orderBy: { joinedAt: 'asc' },
  });
  return memberships.map(({ workspace: { id, name, organisationId }, role }) => ({
    id,
    name,
    organisationId,
    role,
  }));
}

/** Those of the workspaces that hold something that a page's address can name by this id. */
export async function filterByHolding(
  db: Db,
  workspaces: Workspace[],
  idPrefix: string,
): Promise<Workspace[]> {
  const where = { id: startingWith(idPrefix), workspaceId: { in: workspaces.map(({ id }) => id) } };
  const select = { workspaceId: true };
  const found = await Promise.all([
    db.run.findMany({ where: { ...where, deletedAt: null }, select }),
    db.task.findMany({ where, select }),
    db.workflow.findMany({ where, select }),
    db.trigger.findMany({ where, select }),
    db.project.findMany({ where, select }),
  ]);
  return workspaces.filter(({ id }) => found.flat().some(({ workspaceId }) => workspaceId === id));
}
