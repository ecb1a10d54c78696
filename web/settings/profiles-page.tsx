import { useQuery } from '@tanstack/react-query';
import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import { profileCalls } from '../../client/holders';
import type { Profile } from '../../domain/agent/profile';
import { isOutranked } from '../../domain/common/shared';
import { api } from '../data/api';
import { formatBudget } from '../format';
import { describeAgent } from '../tasks/agent-fields';
import { holderQueries, type InOrganisation, roleFor } from './holder-queries';
import { ProfileButton } from './profile-dialog';
import { RemoveButton } from '../ui/remove-button';
import { SettingsList } from './settings-list';
import { SharedTag } from './shared-tag';

export function ProfilesPage({ organisationId }: InOrganisation): ReactNode {
  const query = useQuery(holderQueries.profiles(organisationId));
  const isReadOnly = ({ shared }: Profile): boolean => Boolean(shared) && !organisationId;
  return (
    <SettingsList
      query={query}
      icon={Bot}
      noun="profiles"
      intro={
        organisationId
          ? 'Every workspace can use these. Only an owner can change them.'
          : 'A profile is an agent with its model, key, instructions and tools, for tasks and workflows to name.'
      }
      add={<ProfileButton label="Add a profile" organisationId={organisationId} />}
      entryOf={(profile) => ({
        key: profile.id,
        name: (
          <>
            {profile.name}
            {isReadOnly(profile) && <SharedTag isOutranked={isOutranked(profile, query.data ?? [])} />}
          </>
        ),
        detail: [describeAgent(profile), profile.credential, formatBudget(profile.budget)]
          .filter(Boolean)
          .join(' · '),
        actions: !isReadOnly(profile) && (
          <>
            <ProfileButton label={`Edit ${profile.name}`} profile={profile} organisationId={organisationId} />
            <RemoveButton
              name={profile.name}
              needs={roleFor(organisationId, 'member')}
              action={() => profileCalls(api, organisationId).remove(profile.id)}
            >
              Earlier runs keep their copy of it. A workflow that names it can no longer start.
            </RemoveButton>
          </>
        ),
      })}
    />
  );
}
