import type { ReactNode } from 'react';
import { Outlet } from 'react-router';
import type { Role } from '../../domain/common/shapes';
import { mayAct } from '../../domain/people/people';
import { AccountBar } from '../shell/account-bar';
import { PageHeader } from '../ui/page';
import { PageTabs } from '../ui/page-tabs';
import { useMe } from '../ui/use-may';

/** With the least role that may read each. */
const PAGES: Record<string, Role> = {
  projects: 'viewer',
  profiles: 'viewer',
  secrets: 'member',
  github: 'viewer',
  channels: 'viewer',
  engines: 'viewer',
  members: 'member',
  tokens: 'viewer',
  audit: 'admin',
  organisations: 'viewer',
  account: 'viewer',
};

export function SettingsLayout(): ReactNode {
  const { role = 'viewer', isInstallAdmin, ownsAccount } = useMe() ?? {};
  const pages = Object.entries(PAGES).flatMap(([page, needs]) => (mayAct(role, needs) ? page : []));
  if (isInstallAdmin && ownsAccount) pages.splice(-1, 0, 'sign-on');
  return (
    <>
      <PageHeader title="Settings">
        <div className="md:hidden">
          <AccountBar />
        </div>
      </PageHeader>
      <PageTabs label="Settings" pages={pages}>
        <Outlet />
      </PageTabs>
    </>
  );
}
