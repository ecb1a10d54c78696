import {
  keepPreviousData,
  useInfiniteQuery,
  type UseInfiniteQueryResult,
  useQuery,
} from '@tanstack/react-query';
import { ScrollText } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { type AuditEntry, describeDetails } from '../../domain/people/audit';
import { api } from '../data/api';
import { readAll } from '../data/queries';
import { formatMoment, shortId } from '../format';
import { FilterMenu } from '../ui/filter-menu';
import { MoreButton } from '../ui/more-button';
import { SearchBox } from '../ui/search-box';
import { Empty, Loaded } from '../ui/states';
import { Tag } from '../ui/tag';
import { useUrlState } from '../ui/use-url-state';
import { peopleQueries } from './queries';

/** The requests whose subject has a page, by that page's path. The first that fits counts. */
const PAGES = {
  runs: /^POST .*\/(runs\/[^/]+\/[\w-]+|runs|restart)$/,
  tasks: /\/v1\/tasks/,
  workflows: /\/v1\/workflows$/,
};

export function AuditPage(): ReactNode {
  const [{ search = '', actor }, setParams] = useUrlState();
  const { data: actors = [] } = useQuery(readAll(['audit-actors'], () => api.call('GET /audit/actors')));
  const query = useInfiniteQuery({
    ...peopleQueries.audit({ search: search.trim(), actor }),
    placeholderData: keepPreviousData,
  });
  return (
    <AuditLog query={query}>
      <SearchBox
        label="Search the audit log"
        value={search}
        onChange={(text) => setParams({ search: text })}
      />
      <FilterMenu
        label="Who"
        name="actor"
        options={actors.map(({ name, isRemoved }) => ({
          value: name,
          label: isRemoved ? `${name} (removed)` : name,
        }))}
        single
      />
    </AuditLog>
  );
}

/** The children are its filters. */
export function AuditLog({
  query,
  children,
}: {
  query: UseInfiniteQueryResult<AuditEntry[]>;
  children: ReactNode;
}): ReactNode {
  return (
    <>
      <div className="mb-4 flex flex-wrap items-center gap-2">{children}</div>
      <div className="card">
        <Loaded query={query}>
          {(entries) =>
            entries.length === 0 ? (
              <Empty icon={ScrollText} title="Nothing in the audit log matches" />
            ) : (
              <ol aria-label="Audit log" className="divide-y">
                {entries.map((entry) => (
                  <Row key={entry.id} entry={entry} />
                ))}
              </ol>
            )
          }
        </Loaded>
      </div>
      <MoreButton query={query} />
    </>
  );
}

function Row({ entry }: { entry: AuditEntry }): ReactNode {
  const { at, actor, channel, tokenName, action, subjectId, subjectName, request, isConfirmed } = entry;
  const [page] = Object.entries(PAGES).find(([, pattern]) => pattern.test(request ?? '')) ?? [];
  const subject = subjectName ?? (subjectId && shortId(subjectId));
  return (
    <li className="grid gap-x-4 px-3 py-2 wrap-anywhere md:grid-cols-[10rem_1fr_auto]">
      <div>
        <p className="font-medium">{actor}</p>
        <p className="text-xs text-muted">{tokenName ? `${channel}, with ${tokenName}` : channel}</p>
      </div>
      <div>
        <p>
          {action}
          {subject && ': '}
          {page && subjectId ? (
            <Link to={`/${page}/${subjectId}`} className="link font-medium underline">
              {subject}
            </Link>
          ) : (
            <span className="font-medium">{subject}</span>
          )}{' '}
          {!isConfirmed && <Tag>unconfirmed</Tag>}
        </p>
        <p className="text-xs text-muted">{describeDetails(entry)}</p>
      </div>
      <time dateTime={at} className="text-xs leading-5 text-muted tabular-nums">
        {formatMoment(at)}
      </time>
    </li>
  );
}
