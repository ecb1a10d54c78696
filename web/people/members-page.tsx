import { useQuery } from '@tanstack/react-query';
import { Mail, User } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Member } from '../../domain/people/people';
import { api } from '../data/api';
import { formatDate } from '../format';
import { RemoveButton } from '../ui/remove-button';
import { SettingsList } from '../settings/settings-list';
import { Tag } from '../ui/tag';
import { Ago } from '../ui/time';
import { useMay, useMe } from '../ui/use-may';
import { InviteButton, ResetButton, RoleButton } from './member-dialogs';
import { peopleQueries } from './queries';

export function MembersPage(): ReactNode {
  const me = useMe();
  const members = useQuery(peopleQueries.members());
  const isLastAdmin = ({ id }: Member): boolean =>
    !members.data?.some((other) => other.role === 'admin' && other.id !== id);
  return (
    <>
      <SettingsList
        query={members}
        icon={User}
        needs="admin"
        noun="members"
        intro="A workflow's approvers and the audit log know people by these names."
        add={me?.ownsAccount && <InviteButton />}
        entryOf={(member) => ({
          key: member.id,
          name: (
            <>
              {member.name}
              <Tag>{member.isFromGroup ? `${member.role}, from a group` : member.role}</Tag>
              {member.isInstallAdmin && <Tag>install's admin</Tag>}
              {member.id === me?.id && <Tag>you</Tag>}
            </>
          ),
          detail: (
            <>
              {member.email ?? 'No e-mail address yet'} · joined <Ago at={member.joinedAt} />
            </>
          ),
          actions: (
            <>
              {me?.isInstallAdmin && me.ownsAccount && member.email && (
                <ResetButton name={member.name} email={member.email} />
              )}
              {!isLastAdmin(member) && (
                <>
                  {me?.ownsAccount && <RoleButton member={member} />}
                  <RemoveButton name={member.name} action={() => api.call('DELETE /members/:id', member.id)}>
                    Their tokens and sessions in this workspace end now. Their runs stay, and nobody else can
                    get their name.
                    {member.isFromGroup &&
                      ' While they are in the group, their next sign-in brings them back.'}
                  </RemoveButton>
                </>
              )}
            </>
          ),
        })}
      />
      {useMay('admin') && <Invitations />}
    </>
  );
}

function Invitations(): ReactNode {
  const query = useQuery(peopleQueries.invitations());
  if (!query.data?.length) return null;
  return (
    <div className="mt-8">
      <SettingsList
        query={query}
        icon={Mail}
        noun="invitations"
        intro="Invited, and not here yet. Inviting someone again replaces their link."
        add={null}
        entryOf={({ id, name, role, email, invitedBy, expiresAt }) => ({
          key: id,
          name: (
            <>
              {name}
              <Tag>{role}</Tag>
            </>
          ),
          detail: `${email} · invited by ${invitedBy} · until ${formatDate(expiresAt)}`,
          actions: (
            <RemoveButton
              name={`the invitation of ${name}`}
              action={() => api.call('DELETE /invitations/:id', id)}
            >
              Its link stops working.
            </RemoveButton>
          ),
        })}
      />
    </div>
  );
}
