import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { isOutage } from '../../client/http';
import { hasStatus } from './api';

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    // The stream of changes says what is stale. A server on loopback answers even while the browser is offline.
    queries: {
      staleTime: Infinity,
      networkMode: 'always',
      retry: (failures, error) => failures < 2 && isOutage(error),
    },
    mutations: { networkMode: 'always' },
  },
  queryCache: new QueryCache({
    onError(error, { queryKey }) {
      if (hasStatus(error, 401) && queryKey[0] !== 'me') {
        void queryClient.invalidateQueries({ queryKey: ['me'] });
      }
    },
  }),
  mutationCache: new MutationCache({ onSuccess: () => void queryClient.invalidateQueries() }),
});
