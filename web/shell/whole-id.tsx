import { useQuery } from '@tanstack/react-query';
import { Search } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, Navigate, Outlet, useLocation, useParams } from 'react-router';
import type { Page } from '../../domain/common/page';
import { Id } from '../../domain/common/shapes';
import { api } from '../data/api';
import { readAll } from '../data/queries';
import { isShortId } from '../format';
import { Empty, Loaded } from '../ui/states';

type Found = { id: string } & ({ title: string } | { name: string });

const FINDERS = {
  run: (idPrefix) => api.call('GET /runs', { idPrefix }),
  task: (idPrefix) => api.call('GET /tasks', { idPrefix, archived: 'any', includeNodes: 'true' }),
  trigger: (idPrefix) => api.call('GET /triggers', { idPrefix }),
} satisfies Record<string, (idPrefix: string) => Promise<Page<Found>>>;

/** Replaces a short id in the address with the whole one, which the page inside needs. */
export function WholeId({ noun }: { noun: keyof typeof FINDERS }): ReactNode {
  const { id = '' } = useParams();
  const { search } = useLocation();
  const isShort = isShortId(id) && !Id.safeParse(id).success;
  const query = useQuery({
    ...readAll<Found>(['activity', 'short-id', noun, id], () => FINDERS[noun](id)),
    enabled: isShort,
  });
  const pathOf = (found: Found): string => `/${noun}s/${found.id}${search}`;

  if (!isShort) return <Outlet />;
  return (
    <Loaded query={query}>
      {(matches) => {
        const [first, second] = matches;
        if (!first) {
          return (
            <Empty icon={Search} title="Not found">
              No {noun} in this workspace has an id that starts with {id}.
            </Empty>
          );
        }
        if (!second) return <Navigate to={pathOf(first)} replace />;
        return (
          <Empty icon={Search} title={`More than one ${noun} has an id that starts with ${id}`}>
            {matches.map((found) => (
              <Link key={found.id} to={pathOf(found)} className="mt-2 block">
                <span className="link">{'title' in found ? found.title : found.name}</span>
                <span className="block font-mono text-xs">{found.id}</span>
              </Link>
            ))}
          </Empty>
        );
      }}
    </Loaded>
  );
}
