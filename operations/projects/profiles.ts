import { checkChoice } from '../../domain/agent/choice';
import { refuseIfNameTaken } from '../../domain/common/names';
import { patched, type Scope } from '../../domain/common/shapes';
import {
  PROFILE_DEFAULTS,
  type Profile,
  type ProfileChanges,
  type ProfileInput,
  type ProfileSettings,
} from '../../domain/agent/profile';
import { conflict, invalid } from '../../domain/common/refusal';
import { type Db, lockName } from '../../store/database';
import {
  deleteProfile,
  findTaskUsing,
  insertProfile,
  loadProfiles,
  readProfile,
  selectProfiles,
  updateProfile,
} from '../../store/profiles';
import { onDatabase } from '../on-database';
import type { Services } from '../services';

export const getProfile = onDatabase(readProfile);
export const listProfiles = onDatabase(selectProfiles);

export async function createProfile({ db }: Services, scope: Scope, input: ProfileInput): Promise<Profile> {
  const settings = { ...PROFILE_DEFAULTS, ...input };
  return db.$transaction(async (tx) => {
    check(settings, await lockProfiles(tx, scope));
    return insertProfile(tx, scope, settings);
  });
}

export async function editProfile(
  { db }: Services,
  scope: Scope,
  id: string,
  changes: ProfileChanges,
): Promise<Profile> {
  return db.$transaction(async (tx) => {
    const others = (await lockProfiles(tx, scope)).filter((profile) => profile.id !== id);
    const { id: same, createdAt, ...before } = await readProfile(tx, scope, id);
    if (changes.agent === 'command' && before.agent !== 'command') {
      throw invalid('agent', "cannot become command, which would run its tasks' prompts as scripts");
    }
    const settings = patched<ProfileSettings>(before, changes);
    check(settings, others);
    return updateProfile(tx, scope, id, settings);
  });
}

/** Only a task or a fallback that uses the profile prevents this. Runs have their own copy. */
export async function removeProfile({ db }: Services, scope: Scope, id: string): Promise<void> {
  await db.$transaction(async (tx) => {
    const dependent = (await lockProfiles(tx, scope)).find((profile) => fallbackOf(profile) === id);
    await readProfile(tx, scope, id);
    if (dependent) throw conflict(`The profile ${dependent.name} falls back to this one. Change that first.`);
    const task = await findTaskUsing(tx, id);
    if (task) {
      throw conflict(`The task ${task.id} uses this profile. Give it another, or an agent of its own.`);
    }
    await deleteProfile(tx, scope, id);
  });
}

/** Profiles refer to each other, so a workspace's profiles are changed one at a time. */
async function lockProfiles(tx: Db, scope: Scope): Promise<Profile[]> {
  await lockName(tx, `profiles:${scope.workspaceId}`);
  return loadProfiles(tx, scope);
}

function check(settings: ProfileSettings, others: Profile[]): void {
  checkChoice({ ...settings, profile: settings });
  refuseIfNameTaken('profile', settings.name, others);
  const fallbackId = fallbackOf(settings);
  if (fallbackId && !others.some(({ id, agent }) => id === fallbackId && agent !== 'command')) {
    throw invalid('onLimit.profileId', 'must name another profile, whose agent uses a model');
  }
}

function fallbackOf({ onLimit }: ProfileSettings): string | undefined {
  return onLimit?.action === 'fallback' ? onLimit.profileId : undefined;
}
