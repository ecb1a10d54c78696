import { useQuery } from '@tanstack/react-query';
import { Building2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../data/api';
import { SettingsList } from '../settings/settings-list';
import { LinkButton } from '../ui/button';
import { Tag } from '../ui/tag';
import { useMay, useMe } from '../ui/use-may';
import { InviteOwnerButton, NewOrganisationButton, ReplaceAdminButton } from './install-admin-dialogs';
import { NameButton } from './name-button';
import { organisationQueries } from './queries';

export function OrganisationsPage(): ReactNode {
  const me = useMe();
  const runsInstall = me?.isInstallAdmin && me.ownsAccount;
  const mayListMembers = useMay('member');
  return (
    <>
      <SettingsList
        query={useQuery(organisationQueries.all())}
        icon={Building2}
        noun="organisations"
        intro="An organisation's owners manage its workspaces, and what those share."
        add={runsInstall && <NewOrganisationButton />}
        entryOf={(organisation) => {
          const { id, name, isOwner } = organisation;
          return {
            key: id,
            name: (
              <>
                {name}
                {isOwner && <Tag>owner</Tag>}
              </>
            ),
            detail: id === me?.workspace.organisationId && `Has the open workspace, ${me.workspace.name}`,
            actions: isOwner ? (
              <>
                <NameButton
                  label={`Rename ${name}`}
                  name={name}
                  save={(body) => api.call('PATCH /organisations/:id', id, body)}
                />
                <LinkButton to={`/organisations/${id}`} aria-label={`Manage ${name}`}>
                  Manage
                </LinkButton>
              </>
            ) : (
              runsInstall && <InviteOwnerButton organisation={organisation} />
            ),
          };
        }}
      />
      {runsInstall && mayListMembers && (
        <div className="mt-8">
          <ReplaceAdminButton />
        </div>
      )}
    </>
  );
}
