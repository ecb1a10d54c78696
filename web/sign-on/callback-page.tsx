// Where the provider sends people back to.
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useLocation } from 'react-router';
import type { AccountQuestion } from '../../domain/sign-on/sign-on';
import { api } from '../data/api';
import { PasswordField } from '../people/password-field';
import { openApp, SignedOutForm, SignedOutPage, signIn } from '../shell/signed-out';
import { Button, LinkButton } from '../ui/button';
import { Notice } from '../ui/notice';
import { Loading } from '../ui/states';
import { useSignInOptions } from './queries';
import { SignOnButton } from './sign-on-button';
import { lastTrip } from './trip';

export function CallbackPage(): ReactNode {
  const query = useLocation().search;
  const trip = lastTrip();
  const { data } = useQuery({
    // A code works once, so nothing may ask again. That is why a failure is kept as data too.
    queryKey: ['ticket', query],
    queryFn: () =>
      api.call('POST /session/sign-on/finish', { query }).then(
        ({ question }) => question ?? openApp(trip.destination),
        (error: unknown) => error as Error,
      ),
    staleTime: 'static',
  });

  if (!data) return <Loading />;
  if ('signOn' in data) return <QuestionPage {...data} />;
  return (
    <SignedOutPage title="The sign-in did not work">
      <Notice tone="failed">{data.message}</Notice>
      {trip.start && <SignOnButton verb="Try again" {...trip} />}
      <LinkButton
        to={trip.start ? '/sign-in' : (trip.destination ?? '/today')}
        state={trip.destination}
        className="w-full"
      >
        Back to Runtree
      </LinkButton>
    </SignedOutPage>
  );
}

function QuestionPage({ email, signOn }: AccountQuestion): ReactNode {
  const options = useSignInOptions();
  const answer = (password?: string): Promise<null> => signIn({ signOn, password }, lastTrip().destination);
  const another = useMutation({ mutationFn: () => answer() });
  if (!options) return <Loading />;
  return (
    <SignedOutPage title="Is this your account?">
      <p className="wrap-anywhere text-muted">
        Runtree has an account with the address <b className="text-ink">{email}</b>.{' '}
        {options.allowsPasswords
          ? "If it is yours, give its password once, to link it. If you have none, ask the install's admin for a link."
          : "If it is yours, ask the install's admin for a link to it."}
      </p>
      {options.allowsPasswords && (
        <SignedOutForm
          initial={{ password: '' }}
          submit={({ password }) => answer(password)}
          action="Link and sign in"
        >
          <PasswordField label="Its Runtree password" autoFocus />
        </SignedOutForm>
      )}
      {another.error && <Notice tone="failed">{another.error.message}</Notice>}
      <Button tone="quiet" className="w-full" busy={another.isPending} onClick={() => another.mutate()}>
        It is not mine: make a new account
      </Button>
    </SignedOutPage>
  );
}
