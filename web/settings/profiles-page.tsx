import { useQuery } from '@tanstack/react-query';
import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../data/api';
import { queries } from '../data/queries';
import { formatBudget } from '../format';
import { describeAgent } from '../tasks/agent-fields';
import { ProfileButton } from './profile-dialog';
import { RemoveButton } from '../ui/remove-button';
import { SettingsList } from './settings-list';

export function ProfilesPage(): ReactNode {
  return (
    <SettingsList
      query={useQuery(queries.profiles())}
      icon={Bot}
      noun="profiles"
      intro="A profile is an agent with its model, key, instructions and tools, for tasks and workflows to name."
      add={<ProfileButton label="Add a profile" />}
      entryOf={(profile) => ({
        key: profile.id,
        name: profile.name,
        detail: [describeAgent(profile), profile.credential, formatBudget(profile.budget)]
          .filter(Boolean)
          .join(' · '),
        actions: (
          <>
            <ProfileButton label={`Edit ${profile.name}`} profile={profile} />
            <RemoveButton name={profile.name} action={() => api.call('DELETE /profiles/:id', profile.id)}>
              Earlier runs keep their copy of it. A workflow that names it can no longer start.
            </RemoveButton>
          </>
        ),
      })}
    />
  );
}
