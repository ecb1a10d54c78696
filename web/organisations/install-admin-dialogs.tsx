import { useQuery } from '@tanstack/react-query';
import { UserPlus } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Organisation } from '../../domain/people/organisation';
import type { NewInvitation } from '../../domain/people/people';
import { api } from '../data/api';
import { SelectField, TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { InvitationLink } from '../people/member-dialogs';
import { peopleQueries } from '../people/queries';
import { EditDialog } from '../settings/edit-dialog';
import { DialogButton } from '../ui/dialog';

export function NewOrganisationButton(): ReactNode {
  return (
    <EditDialog needs="viewer" label="Create an organisation" isNew>
      {(close) => <NewOrganisationForm close={close} />}
    </EditDialog>
  );
}

function NewOrganisationForm({ close }: { close: () => void }): ReactNode {
  const [made, setMade] = useState<NewInvitation>();
  if (made) return <InvitationLink invitation={made} />;
  return (
    <DialogForm
      initial={{ name: '', workspace: '', email: '' }}
      submit={async ({ email, ...names }) => {
        const { invitation } = await api.call('POST /organisations', {
          ...names,
          email: email.trim() || undefined,
        });
        if (invitation) setMade(invitation);
        else close();
      }}
      action="Create"
    >
      <TextField name="name" label="Name" required autoFocus />
      <TextField name="workspace" label="First workspace" hint="Letters, digits and dashes." required />
      <TextField
        name="email"
        label="Owner's e-mail"
        type="email"
        hint="You get a link to pass on. Leave it empty to own it yourself."
      />
    </DialogForm>
  );
}

export function InviteOwnerButton({ organisation: { id, name } }: { organisation: Organisation }): ReactNode {
  const title = `Invite an owner of ${name}`;
  return (
    <DialogButton needs="viewer" title={title} button={{ tone: 'quiet', icon: UserPlus, title }}>
      {() => <InviteOwnerForm organisationId={id} />}
    </DialogButton>
  );
}

function InviteOwnerForm({ organisationId }: { organisationId: string }): ReactNode {
  const [made, setMade] = useState<NewInvitation>();
  if (made) return <InvitationLink invitation={made} />;
  return (
    <DialogForm
      initial={{ email: '' }}
      submit={(body) =>
        api.call('POST /organisations/:id/owner-invitations', organisationId, body).then(setMade)
      }
      action="Make a link"
    >
      <TextField name="email" label="E-mail" type="email" required autoFocus />
    </DialogForm>
  );
}

export function ReplaceAdminButton(): ReactNode {
  const { data: members = [] } = useQuery(peopleQueries.members());
  const options = members
    .filter(({ isInstallAdmin }) => !isInstallAdmin)
    .map(({ id, name, email }) => ({ value: id, label: email ? `${name} (${email})` : name }));
  const label = "Replace the install's admin";
  return (
    <DialogButton
      title={label}
      description="You keep your other roles. Only your successor can undo this."
      button={{ children: label }}
    >
      {(close) => (
        <DialogForm
          initial={{ userId: '' }}
          submit={(body) => api.call('POST /install-admin', body).then(close)}
          action="Replace"
          tone="danger"
        >
          <SelectField
            name="userId"
            label="Successor"
            hint="A member of the open workspace."
            options={options}
            none="Choose"
            required
          />
        </DialogForm>
      )}
    </DialogButton>
  );
}
