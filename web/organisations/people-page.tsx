import { useQuery } from '@tanstack/react-query';
import { Crown, Mail, User } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeMemberships, type Person } from '../../domain/people/organisation';
import { api } from '../data/api';
import { formatDate } from '../format';
import { SettingsList } from '../settings/settings-list';
import { ConfirmButton } from '../ui/confirm-button';
import { RemoveButton } from '../ui/remove-button';
import { Tag } from '../ui/tag';
import { InviteButton, RolesButton } from './people-dialogs';
import { organisationQueries } from './queries';
import { useOrganisation } from './use-organisation';

export function PeoplePage(): ReactNode {
  const { id } = useOrganisation();
  const people = useQuery(organisationQueries.members(id));
  const { data: workspaces = [] } = useQuery(organisationQueries.workspaces(id));
  const invitations = useQuery(organisationQueries.invitations(id));
  const isLastOwner = (person: Person): boolean =>
    !people.data?.some((other) => other.isOwner && other.id !== person.id);
  return (
    <>
      <SettingsList
        query={people}
        icon={User}
        noun="members"
        intro="The members of all workspaces. An owner manages them all."
        add={workspaces.length > 0 && <InviteButton organisationId={id} workspaces={workspaces} />}
        entryOf={(person) => ({
          key: person.id,
          name: (
            <>
              {person.name}
              {person.isOwner && <Tag>owner</Tag>}
            </>
          ),
          detail: describeMemberships(person),
          actions: (
            <>
              <RolesButton organisationId={id} workspaces={workspaces} person={person} />
              {!isLastOwner(person) && (
                <>
                  <OwnerButton organisationId={id} person={person} />
                  <RemoveButton
                    needs="viewer"
                    name={person.name}
                    action={() => api.call('DELETE /organisations/:id/members/:itemId', id, person.id)}
                  >
                    They leave every workspace of this organisation, and their tokens and sessions there end
                    now. Their runs stay.
                  </RemoveButton>
                </>
              )}
            </>
          ),
        })}
      />
      {Boolean(invitations.data?.length) && (
        <div className="mt-8">
          <SettingsList
            query={invitations}
            icon={Mail}
            noun="invitations"
            intro="Invited, and not here yet."
            add={null}
            entryOf={({ id: invitationId, workspaceId, email, role, makesOwner, expiresAt }) => ({
              key: invitationId,
              name: (
                <>
                  {email}
                  {makesOwner && <Tag>owner</Tag>}
                </>
              ),
              detail: `${workspaces.find((each) => each.id === workspaceId)?.name ?? ''} (${role}) · until ${formatDate(expiresAt)}`,
              actions: (
                <RemoveButton
                  needs="viewer"
                  name={`the invitation of ${email}`}
                  action={() => api.call('DELETE /organisations/:id/invitations/:itemId', id, invitationId)}
                >
                  Its link stops working.
                </RemoveButton>
              ),
            })}
          />
        </div>
      )}
    </>
  );
}

function OwnerButton({ organisationId, person }: { organisationId: string; person: Person }): ReactNode {
  const { id, name, isOwner } = person;
  const title = isOwner ? `Remove ${name} as an owner` : `Make ${name} an owner`;
  return (
    <ConfirmButton
      needs="viewer"
      button={{ tone: 'quiet', icon: Crown, title }}
      question={`${title}?`}
      confirmation={isOwner ? 'Remove as an owner' : 'Make an owner'}
      action={() =>
        isOwner
          ? api.call('DELETE /organisations/:id/owners/:itemId', organisationId, id)
          : api.call('POST /organisations/:id/owners', organisationId, { userId: id })
      }
    >
      {isOwner
        ? 'They keep their roles in the workspaces.'
        : 'An owner can join or delete any workspace, and remove other owners.'}
    </ConfirmButton>
  );
}
