import { checkChoice } from '../../domain/agent/choice';
import { refuseIfNameTaken } from '../../domain/common/names';
import { patched } from '../../domain/common/shapes';
import {
  type Holder,
  isOwnedBy,
  isWorkspace,
  type OrganisationScope,
  refuseIfReadOnly,
} from '../../domain/common/shared';
import {
  PROFILE_DEFAULTS,
  type Profile,
  type ProfileChanges,
  type ProfileInput,
  type ProfileSettings,
} from '../../domain/agent/profile';
import { conflict, invalid } from '../../domain/common/refusal';
import { type Db, lockName } from '../../store/database';
import { organisationOf } from '../../store/holders';
import {
  deleteProfile,
  findProfileFallingBackTo,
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

export async function createProfile({ db }: Services, holder: Holder, input: ProfileInput): Promise<Profile> {
  const settings = { ...PROFILE_DEFAULTS, ...input };
  return db.$transaction(async (tx) => {
    await lockProfiles(tx, holder);
    check(holder, settings, await loadProfiles(tx, holder));
    return insertProfile(tx, holder, settings);
  });
}

export async function editProfile(
  { db }: Services,
  holder: Holder,
  id: string,
  changes: ProfileChanges,
): Promise<Profile> {
  return db.$transaction(async (tx) => {
    await lockProfiles(tx, holder);
    const { id: same, shared, createdAt, ...before } = await readOwnProfile(tx, holder, id);
    if (changes.agent === 'command' && before.agent !== 'command') {
      throw invalid('agent', "cannot become command, which would run its tasks' prompts as scripts");
    }
    const settings = patched<ProfileSettings>(before, changes);
    const others = (await loadProfiles(tx, holder)).filter((profile) => profile.id !== id);
    check(holder, settings, others);
    return updateProfile(tx, holder, id, settings);
  });
}

/** Only a task or a fallback that uses the profile prevents this. Runs have their own copy. */
export async function removeProfile({ db }: Services, holder: Holder, id: string): Promise<void> {
  const place = ({ workspace }: { workspace: { name: string } | null }): string =>
    workspace && !isWorkspace(holder) ? ` in the workspace ${workspace.name}` : '';
  await db.$transaction(async (tx) => {
    const organisation = await lockProfiles(tx, holder);
    await readOwnProfile(tx, holder, id);
    const dependent = await findProfileFallingBackTo(tx, organisation, id);
    if (dependent) {
      throw conflict(
        `The profile ${dependent.name}${place(dependent)} falls back to this one. Change that first.`,
      );
    }
    const task = await findTaskUsing(tx, id);
    if (task) {
      throw conflict(
        `The task ${task.id}${place(task)} uses this profile. Give it another, or an agent of its own.`,
      );
    }
    await deleteProfile(tx, holder, id);
  });
}

async function readOwnProfile(tx: Db, holder: Holder, id: string): Promise<Profile> {
  const profile = await readProfile(tx, holder, id);
  refuseIfReadOnly(holder, 'profile', profile);
  return profile;
}

/** Profiles refer to each other and to shared ones, so an organisation's profiles are changed one at a time. */
async function lockProfiles(tx: Db, holder: Holder): Promise<OrganisationScope> {
  const organisation = await organisationOf(tx, holder);
  await lockName(tx, `profiles:${organisation.organisationId}`);
  return organisation;
}

function check(holder: Holder, settings: ProfileSettings, others: Profile[]): void {
  checkChoice({ ...settings, profile: settings });
  const rivals = others.filter((other) => isOwnedBy(holder, other));
  refuseIfNameTaken('profile', settings.name, rivals);
  const fallbackId = fallbackOf(settings);
  if (fallbackId && !others.some(({ id, agent }) => id === fallbackId && agent !== 'command')) {
    throw invalid('onLimit.profileId', 'must name another profile, whose agent uses a model');
  }
}

function fallbackOf({ onLimit }: ProfileSettings): string | undefined {
  return onLimit?.action === 'fallback' ? onLimit.profileId : undefined;
}
