import type { ReactNode } from 'react';
import { useLocation } from 'react-router';
import { SignedOutPage } from '../shell/signed-out';
import { SignOnButton } from './sign-on-button';

/** Where the link leads that the install's admin makes for an account. */
export function LinkPage(): ReactNode {
  const link = useLocation().hash.slice(1);
  return (
    <SignedOutPage title="Link your account">
      <p className="text-muted">
        The install's admin made this link for your Runtree account. Sign in once to link the two.
      </p>
      <SignOnButton verb="Continue" start={{ link }} />
    </SignedOutPage>
  );
}
