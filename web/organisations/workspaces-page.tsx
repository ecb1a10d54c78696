import { useQuery } from '@tanstack/react-query';
import { Boxes, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { counted } from '../../domain/common/text';
import type { OrganisationWorkspace } from '../../domain/people/organisation';
import { api } from '../data/api';
import { TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { leaveWorkspace } from '../people/workspace-menu';
import { SettingsList } from '../settings/settings-list';
import { DialogButton } from '../ui/dialog';
import { Tag } from '../ui/tag';
import { useMe } from '../ui/use-may';
import { NameButton } from './name-button';
import { organisationQueries } from './queries';
import { useOrganisation } from './use-organisation';

export function WorkspacesPage(): ReactNode {
  const { id } = useOrganisation();
  const openId = useMe()?.workspace.id;
  const query = useQuery(organisationQueries.workspaces(id));
  return (
    <SettingsList
      query={query}
      icon={Boxes}
      noun="workspaces"
      intro="Each has its own projects, runs and members."
      add={
        <NameButton
          label="Create a workspace"
          hint="Letters, digits and dashes. You become its admin."
          save={(body) => api.call('POST /organisations/:id/workspaces', id, body)}
        />
      }
      entryOf={(workspace) => ({
        key: workspace.id,
        name: (
          <>
            {workspace.name}
            {workspace.id === openId && <Tag>open</Tag>}
          </>
        ),
        detail: counted(workspace.members, 'member'),
        actions: (
          <>
            <NameButton
              label={`Rename ${workspace.name}`}
              name={workspace.name}
              hint="Scripts that use the former name go on working."
              save={(body) => api.call('PATCH /organisations/:id/workspaces/:itemId', id, workspace.id, body)}
            />
            {query.data?.length !== 1 && (
              <DeleteButton workspace={workspace} isOpen={workspace.id === openId} />
            )}
          </>
        ),
      })}
    />
  );
}

function DeleteButton({
  workspace,
  isOpen,
}: {
  workspace: OrganisationWorkspace;
  isOpen: boolean;
}): ReactNode {
  const { id, name, organisationId } = workspace;
  const title = `Delete ${name}`;
  return (
    <DialogButton needs="viewer" title={`${title}?`} button={{ tone: 'quiet', icon: Trash2, title }}>
      {(close) => (
        <DialogForm
          initial={{ name: '' }}
          submit={async (body) => {
            await api.call('POST /organisations/:id/workspaces/:itemId/delete', organisationId, id, body);
            if (isOpen) leaveWorkspace(location.pathname);
            else close();
          }}
          action="Delete for good"
          tone="danger"
        >
          <p className="text-muted">
            Its runs, projects, secrets, triggers and audit log are deleted, and its members lose access. This
            cannot be undone. What it has spent still counts for the organisation.
          </p>
          <TextField
            name="name"
            label="Name"
            hint={`Type ${name} to confirm.`}
            autoComplete="off"
            required
            autoFocus
          />
        </DialogForm>
      )}
    </DialogButton>
  );
}
