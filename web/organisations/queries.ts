import { api } from '../data/api';
import { paged, readAll, withoutBlanks } from '../data/queries';

export const organisationQueries = {
  all: () => readAll(['organisations'], () => api.call('GET /organisations')),
  workspaces: (id: string) =>
    readAll(['organisations', id, 'workspaces'], () => api.call('GET /organisations/:id/workspaces', id)),
  members: (id: string) =>
    readAll(['organisations', id, 'members'], () => api.call('GET /organisations/:id/members', id)),
  invitations: (id: string) =>
    readAll(['organisations', id, 'invitations'], () => api.call('GET /organisations/:id/invitations', id)),
  audit: (id: string, search: string) =>
    paged(['organisations', id, 'audit', search], (cursor) =>
      api.call('GET /organisations/:id/audit', id, { ...withoutBlanks({ search }), cursor }),
    ),
};
