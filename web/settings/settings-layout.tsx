import type { ReactNode } from 'react';
import { NavLink, Outlet } from 'react-router';
import type { Role } from '../../domain/common/shapes';
import { mayAct } from '../../domain/people/people';
import { capitalize } from '../format';
import { AccountBar } from '../shell/account-bar';
import { PageHeader } from '../ui/page';
import { useMe } from '../ui/use-may';

/** With the least role that may read each. */
const PAGES: Record<string, Role> = {
  projects: 'viewer',
  profiles: 'viewer',
  secrets: 'member',
  channels: 'viewer',
  engines: 'viewer',
  members: 'member',
  tokens: 'viewer',
  audit: 'admin',
  account: 'viewer',
};

export function SettingsLayout(): ReactNode {
  const role = useMe()?.role ?? 'viewer';
  const pages = Object.entries(PAGES).flatMap(([page, needs]) => (mayAct(role, needs) ? page : []));
  return (
    <>
      <PageHeader title="Settings">
        <div className="md:hidden">
          <AccountBar />
        </div>
      </PageHeader>
      <nav aria-label="Settings" className="flex shrink-0 flex-wrap gap-x-5 border-b gutter">
        {pages.map((page) => (
          <NavLink
            key={page}
            to={page}
            className="-mb-px border-b-2 border-transparent py-2.5 font-medium text-muted hover:text-ink aria-[current]:border-accent aria-[current]:text-ink"
          >
            {capitalize(page)}
          </NavLink>
        ))}
      </nav>
      <div className="w-full max-w-4xl py-5 gutter">
        <Outlet />
      </div>
    </>
  );
}
