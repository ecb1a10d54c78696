import { keepPreviousData, useInfiniteQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { AuditLog } from '../people/audit-page';
import { SearchBox } from '../ui/search-box';
import { useUrlState } from '../ui/use-url-state';
import { organisationQueries } from './queries';
import { useOrganisation } from './use-organisation';

export function OrganisationAuditPage(): ReactNode {
  const [{ search = '' }, setParams] = useUrlState();
  const query = useInfiniteQuery({
    ...organisationQueries.audit(useOrganisation().id, search.trim()),
    placeholderData: keepPreviousData,
  });
  return (
    <AuditLog query={query}>
      <SearchBox
        label="Search the audit log"
        value={search}
        onChange={(text) => setParams({ search: text })}
      />
    </AuditLog>
  );
}
