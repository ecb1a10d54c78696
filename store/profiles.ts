import type { Scope } from '../domain/common/shapes';
import type { Page } from '../domain/common/page';
import {
  type Profile,
  PROFILE_DEFAULTS,
  type ProfileQuery,
  type ProfileSettings,
} from '../domain/agent/profile';
import { notFound } from '../domain/common/refusal';
import type { Db } from './database';
import type { Profile as ProfileRow } from './generated/client';
import { pageArguments, toPage } from './paging';

export async function insertProfile(
  db: Db,
  { workspaceId }: Scope,
  { name, ...settings }: ProfileSettings,
): Promise<Profile> {
  return toProfile(await db.profile.create({ data: { workspaceId, name, settings } }));
}

export async function updateProfile(
  db: Db,
  { workspaceId }: Scope,
  id: string,
  { name, ...settings }: ProfileSettings,
): Promise<Profile> {
  return toProfile(await db.profile.update({ where: { id, workspaceId }, data: { name, settings } }));
}

export async function deleteProfile(db: Db, { workspaceId }: Scope, id: string): Promise<void> {
  await db.profile.delete({ where: { id, workspaceId } });
}

export async function findProfile(db: Db, { workspaceId }: Scope, id: string): Promise<Profile | null> {
  const row = await db.profile.findUnique({ where: { id, workspaceId } });
  return row && toProfile(row);
}

export async function readProfile(db: Db, scope: Scope, id: string): Promise<Profile> {
  const profile = await findProfile(db, scope, id);
  if (!profile) throw notFound('profile', id);
  return profile;
}

export async function loadProfiles(db: Db, { workspaceId }: Scope): Promise<Profile[]> {
  return (await db.profile.findMany({ where: { workspaceId } })).map(toProfile);
}

export async function selectProfiles(
  db: Db,
  { workspaceId }: Scope,
  query: ProfileQuery,
): Promise<Page<Profile>> {
  const where = { workspaceId, name: query.name };
  return toPage(await db.profile.findMany(pageArguments(query, where)), query, toProfile);
}

export async function findTaskUsing(db: Db, profileId: string): Promise<{ id: string } | null> {
  return db.task.findFirst({ where: { profileId }, select: { id: true } });
}

function toProfile({ id, name, settings, createdAt }: ProfileRow): Profile {
  return {
    id,
    name,
    ...PROFILE_DEFAULTS,
    ...(settings as object),
    createdAt: createdAt.toISOString(),
  } as Profile;
}
