import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type Asking, isAsking } from '../../domain/run/listening';
import type { Message } from '../../domain/run/message';
import type { Run } from '../../domain/run/run';
import { api } from '../data/api';
import { readAll } from '../data/queries';
import { useMay } from '../ui/use-may';

/** The runs whose questions the person who is signed in can answer. */
export function useAsking(): UseQueryResult<Asking[]> {
  const mayAnswer = useMay('member');
  return useQuery({
    ...readAll(['activity', 'asking'], (cursor) =>
      api.call('GET /runs', { limit: 200, cursor, asking: 'true' }),
    ),
    select: (runs) => (mayAnswer ? runs.filter(isAsking) : []),
  });
}

export function useMessages({ id, rootRunId }: Run): Message[] {
  const query = readAll(['messages', rootRunId, id], (cursor) =>
    api.call('GET /runs/:id/messages', id, { cursor }),
  );
  return useQuery(query).data ?? [];
}
