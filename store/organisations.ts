import type { Organisation, Person } from '../domain/people/organisation';
import { type Db, lockName } from './database';
import type { Prisma } from './generated/client';

/** Those that the user owns or has a workspace in. The install's admin knows of all. */
export function selectOrganisationsOf(
  db: Db,
  userId: string,
  isInstallAdmin: boolean,
): Promise<Organisation[]> {
  const hasWorkspace = { workspaces: { some: { members: { some: { userId, removedAt: null } } } } };
  return select(db, userId, isInstallAdmin ? {} : { OR: [{ owners: { some: { userId } } }, hasWorkspace] });
}

/** Those of which the user is or was a member. */
export async function selectOrganisationIdsOf(db: Db, userId: string): Promise<string[]> {
  const where = { workspaces: { some: { members: { some: { userId } } } } };
  return (await db.organisation.findMany({ where })).map(({ id }) => id);
}

async function select(db: Db, userId: string, where: Prisma.OrganisationWhereInput): Promise<Organisation[]> {
  const rows = await db.organisation.findMany({
    where,
    include: { owners: { where: { userId } } },
    orderBy: { createdAt: 'asc' },
  });
  return rows.map(({ id, name, owners }) => ({ id, name, isOwner: owners.length > 0 }));
}

export async function insertOrganisation(db: Db, name: string): Promise<string> {
  return (await db.organisation.create({ data: { name } })).id;
}

export async function insertOwner(db: Db, organisationId: string, userId: string): Promise<void> {
  const key = { organisationId, userId };
  await db.owner.upsert({
    where: { organisationId_userId: key },
    create: key,
    update: { isFromGroup: false },
  });
}

export async function deleteOwner(db: Db, organisationId: string, userId: string): Promise<void> {
  await db.owner.deleteMany({ where: { organisationId, userId } });
}

export async function selectOwnerIds(db: Db, organisationId: string): Promise<string[]> {
  return (await db.owner.findMany({ where: { organisationId } })).map(({ userId }) => userId);
}

export async function readOrganisationName(db: Db, id: string): Promise<string> {
  return (await db.organisation.findUniqueOrThrow({ where: { id } })).name;
}

export async function updateOrganisationName(db: Db, id: string, name: string): Promise<void> {
  await db.organisation.update({ where: { id }, data: { name } });
}

/**
 * For changes to who owns what and to which workspaces there are. One lock serves the install, since names and its
 * admin are the install's, and such changes are rare. Take it before `lockMembers`.
 */
export async function lockOrganisations(tx: Db): Promise<void> {
  await lockName(tx, 'organisations');
}

/** The members of its workspaces, with nothing of what they are elsewhere. */
export async function selectPeople(db: Db, organisationId: string, userId?: string): Promise<Person[]> {
  const here = { removedAt: null, workspace: { organisationId } };
  const users = await db.user.findMany({
    where: { id: userId, memberships: { some: here } },
    include: {
      ownerships: { where: { organisationId } },
      memberships: { where: here, include: { workspace: true }, orderBy: { joinedAt: 'asc' } },
    },
  });
  const people = users.map(({ id, email, isInstallAdmin, ownerships, memberships }) => ({
    id,
    name: email ?? memberships[0]?.name ?? id,
    email,
    isOwner: ownerships.length > 0,
    isInstallAdmin,
    memberships: memberships.map(({ workspaceId, workspace, name, role }) => ({
      workspaceId,
      workspace: workspace.name,
      name,
      role,
    })),
  }));
  return people.sort((one, other) => one.name.localeCompare(other.name));
}
