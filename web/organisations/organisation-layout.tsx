import { useQuery } from '@tanstack/react-query';
import { Building2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Outlet, useParams } from 'react-router';
import { PageHeader } from '../ui/page';
import { PageTabs } from '../ui/page-tabs';
import { Empty, Loaded } from '../ui/states';
import { organisationPages } from './pages';
import { organisationQueries } from './queries';

export function OrganisationLayout(): ReactNode {
  const { id } = useParams();
  return (
    <Loaded query={useQuery(organisationQueries.all())}>
      {(organisations) => {
        const organisation = organisations.find((each) => each.id === id && each.isOwner);
        if (!organisation) return <Empty icon={Building2} title="You own no such organisation" />;
        return (
          <>
            <PageHeader title={organisation.name} />
            <PageTabs label="Organisation" pages={organisationPages.map(({ path }) => path)}>
              <Outlet context={organisation} />
            </PageTabs>
          </>
        );
      }}
    </Loaded>
  );
}
