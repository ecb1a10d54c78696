import { KeyRound } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useWatch } from 'react-hook-form';
import {
  type InvitationInput,
  type Member,
  type NewInvitation,
  type PasswordReset,
  suggestName,
} from '../../domain/people/people';
import { api } from '../data/api';
import { TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { EditDialog } from '../settings/edit-dialog';
import { DialogButton } from '../ui/dialog';
import { ShownOnce } from '../ui/shown-once';
import { RoleField } from './role-field';

export function InviteButton(): ReactNode {
  return (
    <EditDialog label="Invite someone" isNew>
      {() => <InviteForm more={{}} invite={(body) => api.call('POST /invitations', body)} />}
    </EditDialog>
  );
}

interface InviteProps<More> {
  invite: (body: InvitationInput & More) => Promise<NewInvitation>;
  /** The first values of the children, which are further fields. */
  more: More;
  children?: ReactNode;
}

export function InviteForm<More extends object>({ invite, more, children }: InviteProps<More>): ReactNode {
  const [made, setMade] = useState<NewInvitation>();
  if (made) return <InvitationLink invitation={made} />;
  return (
    <DialogForm
      initial={{ ...more, email: '', name: '', role: 'member' as const }}
      submit={(values) =>
        invite({ ...values, name: values.name.trim() || suggestName(values.email) }).then(setMade)
      }
      action="Make a link"
    >
      <TextField name="email" label="E-mail" type="email" required autoFocus />
      <NameField />
      {children}
      <RoleField highest="admin" />
    </DialogForm>
  );
}

export function InvitationLink({ invitation: { email, link } }: { invitation: NewInvitation }): ReactNode {
  return (
    <ShownOnce label="Invitation link" value={link}>
      Send it to {email} yourself. It works once, for a week, and is not shown again.
    </ShownOnce>
  );
}

function NameField(): ReactNode {
  const email = useWatch<{ email: string }>({ name: 'email' });
  return (
    <TextField
      name="name"
      label="Name"
      placeholder={suggestName(email)}
      hint="What a workflow's approvers call them. It cannot be changed later."
    />
  );
}

export function RoleButton({ member: { id, name, role } }: { member: Member }): ReactNode {
  return (
    <EditDialog label={`Change the role of ${name}`} isNew={false}>
      {(close) => (
        <DialogForm
          initial={{ role }}
          submit={(body) => api.call('PATCH /members/:id', id, body).then(close)}
          action="Save"
        >
          <RoleField />
        </DialogForm>
      )}
    </EditDialog>
  );
}

export function ResetButton({ name, email }: { name: string; email: string }): ReactNode {
  const title = `Reset the password of ${name}`;
  return (
    <DialogButton title={title} button={{ tone: 'quiet', icon: KeyRound, title }}>
      {() => <ResetForm email={email} />}
    </DialogButton>
  );
}

function ResetForm({ email }: { email: string }): ReactNode {
  const [made, setMade] = useState<PasswordReset>();
  if (made) {
    return (
      <ShownOnce label="Link to a new password" value={made.link}>
        Send it to {email} yourself. It works once, for a day, and is not shown again.
      </ShownOnce>
    );
  }
  return (
    <DialogForm
      initial={{}}
      submit={() => api.call('POST /password-resets', { email }).then(setMade)}
      action="Make a link"
    >
      <p className="text-muted">
        Whoever has the link can choose a new password for {email}. Until then, the old one works.
      </p>
    </DialogForm>
  );
}
