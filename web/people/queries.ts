import type { AuditEntry } from '../../domain/people/audit';
import type { Invitation, Member, Token, Workspace } from '../../domain/people/people';
import { type Filters, getAll } from '../data/http';
import { paged, read } from '../data/queries';

export const peopleQueries = {
  workspaces: () => read(['workspaces'], () => getAll<Workspace>('/workspaces')),
  members: () => read(['members'], () => getAll<Member>('/members')),
  invitations: () => read(['invitations'], () => getAll<Invitation>('/invitations')),
  tokens: () => read(['tokens'], () => getAll<Token>('/tokens', { limit: 200 })),
  audit: (filters: Filters) => paged<AuditEntry>('/audit', filters),
};
