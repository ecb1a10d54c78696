import { useQuery } from '@tanstack/react-query';
import { Building2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { SettingsList } from '../settings/settings-list';
import { LinkButton } from '../ui/button';
import { organisationQueries } from './queries';

export function OrganisationsPage(): ReactNode {
  return (
    <SettingsList
      query={useQuery(organisationQueries.all())}
      icon={Building2}
      noun="organisations"
      intro="An organisation owns workspaces. Its owners manage what those have in common."
      add={null}
      entryOf={({ id, name, isOwner }) => ({
        key: id,
        name,
        detail: isOwner ? 'You are an owner' : 'You are no owner',
        actions: isOwner && (
          <LinkButton to={`/organisations/${id}`} aria-label={`Manage ${name}`}>
            Manage
          </LinkButton>
        ),
      })}
    />
  );
}
