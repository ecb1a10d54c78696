import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../data/api';
import { DialogForm } from '../forms/form';
import { PasswordField } from '../people/password-field';
import { ActionButton } from '../ui/action-button';
import { Button } from '../ui/button';
import { DialogButton } from '../ui/dialog';
import { Notice } from '../ui/notice';
import { useSignInOptions } from './queries';
import { leaveFor, type Trip } from './trip';

/** Shows nothing where there is no provider. */
export function SignOnButton({ verb, start = {}, destination }: Trip & { verb: string }): ReactNode {
  const provider = useSignInOptions()?.provider;
  const { mutate, isPending, error } = useMutation({
    mutationFn: async () => leaveFor(await api.call('POST /session/sign-on', start), { start, destination }),
  });
  if (!provider) return null;
  return (
    <>
      {error && <Notice tone="failed">{error.message}</Notice>}
      <Button tone="primary" className="w-full" busy={isPending} onClick={() => mutate()}>
        <span className="truncate">
          {verb} with {provider}
        </span>
      </Button>
    </>
  );
}

export function LinkAccountButton({
  provider,
  needsPassword,
}: {
  provider: string;
  needsPassword: boolean;
}): ReactNode {
  const label = `Link your account to ${provider}`;
  const link = async (given: { password?: string }): Promise<void> =>
    leaveFor(await api.call('POST /api/v1/session/link', given), { destination: location.pathname });
  if (!needsPassword) {
    return (
      <ActionButton needs="viewer" action={() => link({})}>
        {label}
      </ActionButton>
    );
  }
  return (
    <DialogButton
      needs="viewer"
      title={label}
      description={`You then sign in with ${provider}.`}
      button={{ children: label }}
    >
      {() => (
        <DialogForm initial={{ password: '' }} submit={link} action="Continue">
          <PasswordField label="Your Runtree password" autoFocus />
        </DialogForm>
      )}
    </DialogButton>
  );
}
