import type { ReactNode } from 'react';
import { NavLink, Outlet } from 'react-router';
import { capitalize } from '../format';
import { Account } from '../shell/account';
import { PageHeader } from '../ui/page';

export function SettingsLayout(): ReactNode {
  return (
    <>
      <PageHeader title="Settings">
        <div className="md:hidden">
          <Account />
        </div>
      </PageHeader>
      <nav aria-label="Settings" className="flex gap-5 border-b gutter">
        {['projects', 'profiles', 'secrets'].map((page) => (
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
