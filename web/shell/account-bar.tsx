import { LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { api } from '../data/api';
import { leaveWorkspace } from '../people/workspace-menu';
import { ActionButton } from '../ui/action-button';
import { useMe } from '../ui/use-may';
import { ThemeButton } from './theme-button';

async function signOut(): Promise<void> {
  await api.call('DELETE /api/v1/session');
  // The tab's drafts are not for whoever signs in next.
  sessionStorage.clear();
  leaveWorkspace('/sign-in');
}

export function AccountBar(): ReactNode {
  const me = useMe();
  return (
    <div className="flex items-center">
      <Link
        to="/settings/account"
        title="Your account"
        className="mr-auto truncate pr-2 text-muted hover:text-ink"
      >
        {me?.name}
      </Link>
      <ThemeButton />
      <ActionButton tone="quiet" icon={LogOut} title="Sign out" needs="viewer" action={signOut} />
    </div>
  );
}
