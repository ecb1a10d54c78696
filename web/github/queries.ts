import { api } from '../data/api';
import { read, readAll } from '../data/queries';

export const githubQueries = {
  apps: () => readAll(['github-apps'], (cursor) => api.call('GET /github-apps', { limit: 200, cursor })),
  status: (id: string) => ({
    ...read(['github-apps', id], () => api.call('GET /github-apps/:id/status', id)),
    // Each read is two calls to GitHub.
    meta: { leastAgeMs: 5000 },
  }),
};
