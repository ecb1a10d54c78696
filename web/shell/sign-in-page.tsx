import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useLocation } from 'react-router';
import type { SignIn } from '../../domain/people/session';
import { api } from '../data/api';
import { TextField } from '../forms/fields';
import { PasswordField } from '../people/password-field';
import { useSignInOptions } from '../sign-on/queries';
import { SignOnButton } from '../sign-on/sign-on-button';
import { Button } from '../ui/button';
import { Notice } from '../ui/notice';
import { Loading } from '../ui/states';
import { openApp, SignedOutPage, SignedOutForm, signIn } from './signed-out';

export function SignInPage(): ReactNode {
  const place = useLocation();
  const ticket = place.hash.slice(1);
  const [usesToken, setUsesToken] = useState(false);
  const options = useSignInOptions();
  const destination = typeof place.state === 'string' ? place.state : undefined;
  const submit = (given: SignIn): Promise<null> => signIn(given, destination);
  const link = useQuery({
    // A ticket works once, so nothing may ask again.
    queryKey: ['ticket', ticket],
    queryFn: () =>
      submit({ ticket }).catch(async (error: unknown) => {
        // Someone who is signed in has no need of the link.
        await api.call('GET /me').catch(() => Promise.reject(error as Error));
        return openApp();
      }),
    enabled: Boolean(ticket),
    staleTime: 'static',
  });

  if (!options || (ticket && !link.error)) return <Loading />;
  const { provider, allowsPasswords } = options;
  return (
    <SignedOutPage title="Sign in to Runtree">
      {link.error && <Notice tone="waiting">{link.error.message}</Notice>}
      <SignOnButton verb="Sign in" destination={destination} />
      {usesToken ? (
        <SignedOutForm
          key="token"
          initial={{ token: '' }}
          submit={submit}
          action="Sign in"
          isSecondChoice={provider !== null}
        >
          <TextField
            name="token"
            label="Token"
            type="password"
            required
            autoFocus
            hint="The first admin's is in ~/.runtree/token."
          />
        </SignedOutForm>
      ) : (
        allowsPasswords && (
          <SignedOutForm
            key="password"
            initial={{ email: '', password: '' }}
            submit={submit}
            action="Sign in"
            isSecondChoice={provider !== null}
          >
            <TextField
              name="email"
              label="E-mail"
              type="email"
              autoComplete="username"
              required
              autoFocus={!provider}
            />
            <PasswordField label="Password" />
          </SignedOutForm>
        )
      )}
      <Button tone="quiet" className="w-full" onClick={() => setUsesToken(!usesToken)}>
        {usesToken ? (allowsPasswords ? 'Use a password' : 'Back') : 'Use a token'}
      </Button>
      <p className="border-t pt-4 text-xs text-muted">
        {allowsPasswords ? 'No password, or forgotten it?' : 'Cannot get in?'} The install's admin can make
        you a link, and gets their own from{' '}
        <code className="font-mono whitespace-nowrap">runtree sign-in-link</code>.
      </p>
    </SignedOutPage>
  );
}
