// Where the links of an invitation and of a forgotten password lead.
import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useLocation } from 'react-router';
import { api } from '../data/api';
import { TextField } from '../forms/fields';
import { SignedOutPage, SignedOutForm, signIn } from '../shell/signed-out';
import { useSignInOptions } from '../sign-on/queries';
import { SignOnButton } from '../sign-on/sign-on-button';
import { LinkButton } from '../ui/button';
import { Notice } from '../ui/notice';
import { Loading } from '../ui/states';
import { useMe } from '../ui/use-may';
import { PasswordField } from './password-field';

export function InvitationPage(): ReactNode {
  const invitation = useLocation().hash.slice(1);
  const options = useSignInOptions();
  const { data: offer, error } = useQuery({
    queryKey: ['ticket', invitation],
    queryFn: () => api.call('POST /session/invitation', { invitation }),
    staleTime: 'static',
  });

  if (error) {
    return (
      <SignedOutPage title="This invitation does not work">
        <Notice tone="waiting">{error.message}</Notice>
        <ContinueButton />
      </SignedOutPage>
    );
  }
  if (!offer || !options) return <Loading />;
  const { workspace, invitedBy, name, role, email, hasAccount, ownerOf } = offer;
  return (
    <SignedOutPage title={`Join ${workspace}`}>
      <p className="text-muted">
        {invitedBy} invites you to this Runtree workspace, as <b className="text-ink">{name}</b> with the role{' '}
        {role}.{ownerOf && ` You will also own the organisation ${ownerOf}.`}
      </p>
      <SignOnButton verb="Join" start={{ invitation }} />
      {options.allowsPasswords && (
        <SignedOutForm
          initial={{ email, password: '' }}
          submit={({ password }) => signIn({ invitation, password })}
          action="Join"
          isSecondChoice={options.provider !== null}
        >
          <TextField name="email" label="E-mail" autoComplete="username" readOnly />
          <PasswordField
            label={hasAccount ? 'Your password' : 'Choose a password'}
            isNew={!hasAccount}
            autoFocus={!options.provider}
          />
        </SignedOutForm>
      )}
    </SignedOutPage>
  );
}

/** Someone who opens their invitation a second time is often signed in already. */
function ContinueButton(): ReactNode {
  const me = useMe();
  return (
    <LinkButton to={me ? '/today' : '/sign-in'} className="w-full">
      {me ? `Continue as ${me.name}` : 'Sign in'}
    </LinkButton>
  );
}

export function ResetPage(): ReactNode {
  const reset = useLocation().hash.slice(1);
  return (
    <SignedOutPage title="Choose a new password">
      <SignedOutForm
        initial={{ password: '' }}
        submit={({ password }) => signIn({ reset, password })}
        action="Save and sign in"
      >
        <PasswordField label="New password" isNew autoFocus />
      </SignedOutForm>
    </SignedOutPage>
  );
}
