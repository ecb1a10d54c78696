// What the provider's groups give, and who has been given it.
import type { Role } from '../domain/common/shapes';
import type { Standing } from '../domain/sign-on/roles';
import type { GroupMapping } from '../domain/sign-on/sign-on';
import type { Db } from './database';
import type { Member, Owner, Prisma } from './generated/client';
import type { Membership } from './members';

export type MappingTarget = { workspaceId: string; role: Role } | { organisationId: string };

const NAMED = { select: { id: true, name: true } };
const WITH_TARGET = { include: { workspace: NAMED, organisation: NAMED } };

/** All of them, or those of these groups. */
export async function selectMappings(db: Db, groups?: string[]): Promise<GroupMapping[]> {
  const rows = await db.groupMapping.findMany({
    where: {
      group: groups && { in: groups },
      OR: [{ workspaceId: null }, { workspace: { deletedAt: null } }],
    },
    orderBy: [{ group: 'asc' }, { workspace: { name: 'asc' } }],
    ...WITH_TARGET,
  });
  return rows.map(toMapping);
}

/** A group that has a role in the workspace already gets the new one. */
export async function upsertMapping(db: Db, group: string, target: MappingTarget): Promise<GroupMapping> {
  const where =
    'workspaceId' in target
      ? { group_workspaceId: { group, workspaceId: target.workspaceId } }
      : { group_organisationId: { group, ...target } };
  return toMapping(
    await db.groupMapping.upsert({ where, create: { group, ...target }, update: target, ...WITH_TARGET }),
  );
}

/** All of them, or the one with this id. */
export async function deleteMappings(db: Db, id?: string): Promise<void> {
  await db.groupMapping.deleteMany({ where: { id } });
}

/** Former ones too, in the order of joining. */
export function selectMemberships(db: Db, userId: string): Promise<Member[]> {
  return db.member.findMany({ where: { userId }, orderBy: { joinedAt: 'asc' } });
}

export async function updateStanding(
  db: Db,
  { workspaceId, userId }: Membership,
  standing: Standing,
): Promise<void> {
  await db.member.updateMany({ where: { workspaceId, userId }, data: standing });
}

export function selectOwnerships(db: Db, userId: string): Promise<Owner[]> {
  return db.owner.findMany({ where: { userId } });
}

export async function insertGroupOwner(db: Db, organisationId: string, userId: string): Promise<void> {
  await db.owner.createMany({ data: { organisationId, userId, isFromGroup: true }, skipDuplicates: true });
}

export async function deleteGroupOwner(db: Db, organisationId: string, userId: string): Promise<void> {
  await db.owner.deleteMany({ where: { organisationId, userId, isFromGroup: true } });
}

export async function hasAnythingFromGroups(db: Db, id: string): Promise<boolean> {
  const OR = [
    { memberships: { some: { isFromGroup: true, removedAt: null } } },
    { ownerships: { some: { isFromGroup: true } } },
  ];
  return (await db.user.count({ where: { id, OR } })) > 0;
}

function toMapping(row: Prisma.GroupMappingGetPayload<typeof WITH_TARGET>): GroupMapping {
  const { id, group, role, workspace, organisation } = row;
  return { id, group, role: role ?? 'owner', target: (workspace ?? organisation) as GroupMapping['target'] };
}
