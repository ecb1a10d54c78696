import type { Page } from '../domain/common/page';
import {
  type Profile,
  PROFILE_DEFAULTS,
  type ProfileQuery,
  type ProfileSettings,
} from '../domain/agent/profile';
import { type Holder, inEffect, notFoundIn, type OrganisationScope } from '../domain/common/shared';
import type { Db } from './database';
import type { Profile as ProfileRow } from './generated/client';
import { OWN_FIRST, ownedBy, visibleTo } from './holders';
import { pageArguments, toPage } from './paging';

export async function insertProfile(
  db: Db,
  holder: Holder,
  { name, ...settings }: ProfileSettings,
): Promise<Profile> {
  return toProfile(await db.profile.create({ data: { ...ownedBy(holder), name, settings } }));
}

export async function updateProfile(
  db: Db,
  holder: Holder,
  id: string,
  { name, ...settings }: ProfileSettings,
): Promise<Profile> {
  return toProfile(await db.profile.update({ where: { id, ...ownedBy(holder) }, data: { name, settings } }));
}

export async function deleteProfile(db: Db, holder: Holder, id: string): Promise<void> {
  await db.profile.delete({ where: { id, ...ownedBy(holder) } });
}

export async function findProfile(db: Db, holder: Holder, id: string): Promise<Profile | null> {
  const row = await db.profile.findFirst({ where: { id, ...visibleTo(holder) } });
  return row && toProfile(row);
}

export async function readProfile(db: Db, holder: Holder, id: string): Promise<Profile> {
  const profile = await findProfile(db, holder, id);
  if (!profile) throw notFoundIn(holder, 'profile', id);
  return profile;
}

/** The first with a name is the one that the name means. */
export async function loadProfiles(db: Db, holder: Holder): Promise<Profile[]> {
  const orderBy = [OWN_FIRST, { position: 'asc' as const }];
  return (await db.profile.findMany({ where: visibleTo(holder), orderBy })).map(toProfile);
}

export async function selectProfiles(db: Db, holder: Holder, query: ProfileQuery): Promise<Page<Profile>> {
  const where = { ...visibleTo(holder), name: query.name };
  const page = toPage(await db.profile.findMany(pageArguments(query, where)), query, toProfile);
  return query.name ? { ...page, items: inEffect(page.items) } : page;
}

/** Anywhere in the organisation. A shared profile has no workspace. */
export async function findProfileFallingBackTo(
  db: Db,
  { organisationId }: OrganisationScope,
  id: string,
): Promise<{ name: string; workspace: { name: string } | null } | null> {
  return db.profile.findFirst({
    where: {
      OR: [{ organisationId }, { workspace: { organisationId } }],
      settings: { path: ['onLimit', 'profileId'], equals: id },
    },
    select: { name: true, workspace: { select: { name: true } } },
  });
}

export async function findTaskUsing(
  db: Db,
  profileId: string,
): Promise<{ id: string; workspace: { name: string } } | null> {
  const project = { select: { workspace: { select: { name: true } } } };
  const task = await db.task.findFirst({ where: { profileId }, select: { id: true, project } });
  return task && { id: task.id, workspace: task.project.workspace };
}

function toProfile({ id, name, settings, organisationId, createdAt }: ProfileRow): Profile {
  return {
    id,
    name,
    ...PROFILE_DEFAULTS,
    ...(settings as object),
    ...(organisationId && { shared: true }),
    createdAt: createdAt.toISOString(),
  } as Profile;
}
