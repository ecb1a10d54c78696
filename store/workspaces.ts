import type { OrganisationWorkspace } from '../domain/people/organisation';
import type { Workspace } from '../domain/people/people';
import { type Database, type Db, lockName } from './database';
import { upsertMember } from './members';
import { hashOf } from './hashed-secrets';
import { insertOrganisation, insertOwner } from './organisations';
import { startingWith } from './paging';

export type WorkspaceRef = Omit<Workspace, 'role'>;

export async function readInstallId(db: Db): Promise<string> {
  return (await db.install.findFirstOrThrow()).id;
}

export async function insertEmptyWorkspace(
  tx: Db,
  { name, organisationId }: Omit<WorkspaceRef, 'id'>,
): Promise<WorkspaceRef> {
  const { id } = await tx.workspace.create({ data: { name, organisationId } });
  return { id, name, organisationId };
}

export async function insertWorkspace(
  tx: Db,
  given: Omit<WorkspaceRef, 'id'>,
  admin: { userId: string; name: string },
): Promise<Workspace> {
  const workspace = await insertEmptyWorkspace(tx, given);
  await upsertMember(tx, {
    workspaceId: workspace.id,
    userId: admin.userId,
    name: admin.name,
    role: 'admin',
  });
  return { ...workspace, role: 'admin' };
}

export async function updateWorkspaceName(db: Db, id: string, name: string): Promise<void> {
  await db.$executeRaw`
    UPDATE workspaces SET name = ${name}, former_names = array_remove(former_names || name, ${name})
    WHERE id = ${id}::uuid`;
}

/** The oldest comes first. */
export async function selectWorkspacesIn(db: Db, organisationId: string): Promise<OrganisationWorkspace[]> {
  const rows = await db.workspace.findMany({
    where: { organisationId, deletedAt: null },
    include: { _count: { select: { members: { where: { removedAt: null } } } } },
    orderBy: { createdAt: 'asc' },
  });
  return rows.map(({ id, name, _count }) => ({ id, name, organisationId, members: _count.members }));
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

export function readWorkspace(db: Db, id: string): Promise<WorkspaceRef> {
  return db.workspace.findUniqueOrThrow({
    where: { id },
    select: { id: true, name: true, organisationId: true },
  });
}

/** By its name, or by one that it had. */
export async function findWorkspaceId(db: Db, name: string): Promise<string | undefined> {
  const where = { OR: [{ name }, { formerNames: { has: name } }] };
  return (await db.workspace.findFirst({ where, select: { id: true } }))?.id;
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
