import type { ReactNode } from 'react';
import { Role } from '../../domain/common/shapes';
import type { OrganisationWorkspace, Person } from '../../domain/people/organisation';
import { api } from '../data/api';
import { SelectField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { InviteForm } from '../people/member-dialogs';
import { EditDialog } from '../settings/edit-dialog';

interface Props {
  organisationId: string;
  workspaces: OrganisationWorkspace[];
}

export function InviteButton({ organisationId, workspaces }: Props): ReactNode {
  const options = workspaces.map(({ id, name }) => ({ value: id, label: name }));
  return (
    <EditDialog needs="viewer" label="Invite someone" isNew>
      {() => (
        <InviteForm
          more={{ workspaceId: workspaces[0]?.id ?? '' }}
          invite={(body) => api.call('POST /organisations/:id/invitations', organisationId, body)}
        >
          <SelectField name="workspaceId" label="Workspace" options={options} />
        </InviteForm>
      )}
    </EditDialog>
  );
}

export function RolesButton({ organisationId, workspaces, person }: Props & { person: Person }): ReactNode {
  const roleIn = (id: string): Role | '' =>
    person.memberships.find(({ workspaceId }) => workspaceId === id)?.role ?? '';
  const initial = Object.fromEntries(workspaces.map(({ id }) => [id, roleIn(id)]));

  const save = async (roles: typeof initial, before: typeof initial): Promise<void> => {
    // After a refusal, some changes may have been made already.
    const changes = Object.entries(roles).filter(([id, role]) => role !== before[id] && role !== roleIn(id));
    // Removals come last, since someone without a workspace has left the organisation.
    for (const [workspaceId, role] of changes) {
      if (role) {
        await api.call('PATCH /organisations/:id/members/:itemId', organisationId, person.id, {
          workspaceId,
          role,
        });
      }
    }
    for (const [workspaceId, role] of changes) {
      if (!role) {
        await api.call('POST /organisations/:id/members/:itemId/remove', organisationId, person.id, {
          workspaceId,
        });
      }
    }
  };
  return (
    <EditDialog needs="viewer" label={`Change the roles of ${person.name}`} isNew={false}>
      {(close) => (
        <DialogForm initial={initial} submit={(...both) => save(...both).then(close)} action="Save">
          {workspaces.map(({ id, name }) => (
            <SelectField key={id} name={id} label={name} options={Role.options} none="No member" />
          ))}
        </DialogForm>
      )}
    </EditDialog>
  );
}
