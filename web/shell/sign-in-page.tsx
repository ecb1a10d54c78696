import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useLocation } from 'react-router';
import type { SignIn } from '../../domain/session';
import { request } from '../data/http';
import { TextField } from '../forms/fields';
import { Form, FormError, SubmitButton } from '../forms/form';
import { Notice } from '../ui/notice';
import { PageTitle } from '../ui/page';
import { Loading } from '../ui/states';
import logo from './logo.svg';

export function SignInPage(): ReactNode {
  const place = useLocation();
  const ticket = place.hash.slice(1);
  const signIn = async (given: SignIn): Promise<null> => {
    await request('POST', '/session', given);
    // Replacing the entry takes the ticket out of the tab's history.
    location.replace(location.origin + (typeof place.state === 'string' ? place.state : '/runs'));
    return null;
  };
  const link = useQuery({
    queryKey: ['ticket', ticket],
    queryFn: () => signIn({ ticket }),
    enabled: Boolean(ticket),
  });

  if (ticket && !link.error) return <Loading />;
  return (
    <main className="grid min-h-dvh place-items-center bg-sunken p-4">
      <PageTitle>Sign in</PageTitle>
      <Form initial={{ token: '' }} submit={signIn} className="w-full max-w-sm space-y-4 card p-7 shadow-sm">
        <img src={logo} alt="" className="size-9" />
        <div>
          <h1 className="text-lg font-semibold tracking-tight">Sign in to Runtree</h1>
          <p className="text-muted">
            Open the link that <code className="font-mono text-xs">npm start</code> printed, or paste a token.
          </p>
        </div>
        {link.error && <Notice tone="waiting">{link.error.message}</Notice>}
        <TextField
          name="token"
          label="Token"
          type="password"
          required
          autoFocus
          hint="The admin's is in ~/.runtree/token."
        />
        <FormError />
        <SubmitButton className="w-full">Sign in</SubmitButton>
      </Form>
    </main>
  );
}
