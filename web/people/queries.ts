import type { QueryOf } from '../../client/types';
import { api } from '../data/api';
import { paged, readAll, withoutBlanks } from '../data/queries';

export const peopleQueries = {
  workspaces: () => readAll(['workspaces'], () => api.call('GET /workspaces')),
  workspacesHolding: (holding: string) =>
    readAll(['workspaces', holding], () => api.call('GET /workspaces', { holding })),
  members: () => readAll(['members'], () => api.call('GET /members')),
  invitations: () => readAll(['invitations'], () => api.call('GET /invitations')),
  tokens: () => readAll(['tokens'], (cursor) => api.call('GET /tokens', { limit: 200, cursor })),
  audit: (filters: QueryOf<'GET /audit'>) =>
    paged(['audit', filters], (cursor) => api.call('GET /audit', { ...withoutBlanks(filters), cursor })),
};
