import { useQuery } from '@tanstack/react-query';
import { Boxes, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Viewer } from '../../domain/people/session';
import { api } from '../data/api';
import { TextField } from '../forms/fields';
import { DialogForm } from '../forms/form';
import { SettingsList } from '../settings/settings-list';
import { LinkAccountButton } from '../sign-on/sign-on-button';
import { useSignInOptions } from '../sign-on/queries';
import { ActionButton } from '../ui/action-button';
import { DialogButton } from '../ui/dialog';
import { Facts } from '../ui/facts';
import { Notice } from '../ui/notice';
import { Tag } from '../ui/tag';
import { useMe } from '../ui/use-may';
import { PasswordField } from './password-field';
import { peopleQueries } from './queries';
import { switchTo } from './workspace-menu';

export function AccountPage(): ReactNode {
  const me = useMe();
  const workspaces = useQuery(peopleQueries.workspaces());
  const options = useSignInOptions();
  if (!me || !options) return null;
  const { name, email, ownsAccount, isInstallAdmin, isLinked } = me;
  const { provider, allowsPasswords } = options;
  return (
    <>
      <section aria-label="Your account" className="mb-8 space-y-3 card p-4">
        <Facts
          layout="row"
          facts={{
            Name: name,
            'E-mail': email ?? 'None yet',
            Role: me.role,
            'Linked to': isLinked && provider,
          }}
        />
        {ownsAccount ? (
          <div className="flex flex-wrap gap-2 empty:hidden">
            {provider && !isLinked && (
              <LinkAccountButton provider={provider} needsPassword={allowsPasswords && me.hasPassword} />
            )}
            {allowsPasswords && <PasswordButtons me={me} />}
          </div>
        ) : (
          <Notice tone="info">
            You signed in with an API token. To change your account, sign in without one.
          </Notice>
        )}
      </section>
      <SettingsList
        query={workspaces}
        icon={Boxes}
        noun="workspaces"
        intro="Each workspace has its own projects, secrets, runs and members."
        add={isInstallAdmin && ownsAccount && <NewWorkspaceButton />}
        entryOf={(workspace) => ({
          key: workspace.id,
          name: (
            <>
              {workspace.name}
              {workspace.id === me.workspace.id && <Tag>open</Tag>}
            </>
          ),
          detail: `Your role: ${workspace.role}`,
          actions: workspace.id !== me.workspace.id && (
            <ActionButton
              needs="viewer"
              aria-label={`Switch to ${workspace.name}`}
              action={() => switchTo(workspace)}
            >
              Switch
            </ActionButton>
          ),
        })}
      />
    </>
  );
}

function PasswordButtons({ me }: { me: Viewer }): ReactNode {
  if (me.hasPassword) {
    return (
      <>
        <AccountButton label="Change the password" description="Your other sessions end. Your tokens stay.">
          <PasswordField name="currentPassword" label="Current password" autoFocus />
          <PasswordField label="New password" isNew />
        </AccountButton>
        <AccountButton label="Change the e-mail address">
          <TextField name="email" label="New e-mail" type="email" required autoFocus />
          <PasswordField name="currentPassword" label="Password" />
        </AccountButton>
      </>
    );
  }
  if (me.isLinked && !me.isInstallAdmin) return null;
  return (
    <AccountButton
      label="Set an e-mail address and a password"
      description="With them you sign in from anywhere."
    >
      <TextField name="email" label="E-mail" type="email" autoComplete="username" required autoFocus />
      <PasswordField label="Password" isNew />
    </AccountButton>
  );
}

function AccountButton({
  label,
  description,
  children,
}: {
  label: string;
  description?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <DialogButton needs="viewer" title={label} description={description} button={{ children: label }}>
      {(close) => (
        <DialogForm initial={{}} submit={(values) => api.call('PATCH /me', values).then(close)} action="Save">
          {children}
        </DialogForm>
      )}
    </DialogButton>
  );
}

function NewWorkspaceButton(): ReactNode {
  const label = 'Create a workspace';
  return (
    <DialogButton needs="viewer" title={label} button={{ icon: Plus, children: label }}>
      {() => (
        <DialogForm
          initial={{ name: '' }}
          submit={(values) => api.call('POST /workspaces', values).then(switchTo)}
          action="Create"
        >
          <TextField name="name" label="Name" hint="Letters, digits and dashes." required autoFocus />
        </DialogForm>
      )}
    </DialogButton>
  );
}
