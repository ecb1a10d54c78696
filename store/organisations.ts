import type { Organisation } from '../domain/people/organisation';
import type { Db } from './database';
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
  await db.owner.createMany({ data: { organisationId, userId }, skipDuplicates: true });
}
