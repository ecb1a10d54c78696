import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useEffect } from 'react';
import type { RunEvent } from '../../domain/run/event';
import { api } from './api';

const PAGE = 10_000;
/** Past this, the oldest events are dropped. */
const MAX_EVENTS = 500_000;

export interface Log {
  events: RunEvent[];
  isComplete: boolean;
}

/** A run's events of every type, so that filters and search need no request. Each read adds what is new. */
export function useLog(runId: string): UseQueryResult<Log> {
  const query = useQuery({
    queryKey: ['log', runId],
    async queryFn({ client, queryKey }): Promise<Log> {
      const { events = [] } = client.getQueryData<Log>(queryKey) ?? {};
      const after = events.at(-1)?.seq;
      const { items, nextCursor } = await api.call('GET /runs/:id/events', runId, {
        after,
        limit: PAGE,
      });
      return {
        events: items.length > 0 ? events.concat(items).slice(-MAX_EVENTS) : events,
        isComplete: !nextCursor,
      };
    },
    structuralSharing: false,
    gcTime: 30_000,
  });

  const { data, refetch } = query;
  useEffect(() => {
    if (data?.isComplete === false) void refetch({ cancelRefetch: false });
  }, [data, refetch]);
  return query;
}
