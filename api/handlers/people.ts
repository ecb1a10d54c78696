import { createWorkspaceHere } from '../../operations/organisations/workspaces';
import { changeAccount, describeViewer, offerReset } from '../../operations/people/account';
import { listAudit, listAuditActors } from '../../operations/people/audit';
import { invite, listInvitations, withdrawInvitation } from '../../operations/people/invitations';
import { changeRole, listMembers, removeMember } from '../../operations/people/members';
import { createToken, listTokens, revokeToken } from '../../operations/people/tokens';
import { listWorkspaces, switchWorkspace } from '../../operations/people/workspaces';
import type { peopleRoutes } from '../routes/people';
import type { Handlers } from './handler';

export const peopleHandlers: Handlers<typeof peopleRoutes> = {
  'GET /members': ({ services, actor }) => listMembers(services, actor),
  'PATCH /members/:id': ({ services, actor, id, body }) => changeRole(services, actor, id, body.role),
  'DELETE /members/:id': ({ services, actor, id }) => removeMember(services, actor, id),

  'POST /invitations': ({ services, actor, body }) => invite(services, actor, body),
  'GET /invitations': ({ services, actor }) => listInvitations(services, actor),
  'DELETE /invitations/:id': ({ services, actor, id }) => withdrawInvitation(services, actor, id),
  'POST /password-resets': ({ services, actor, body }) => offerReset(services, actor, body.email),

  'POST /tokens': ({ services, actor, body }) => createToken(services, actor, body),
  'GET /tokens': ({ services, actor, query }) => listTokens(services, actor, query),
  'DELETE /tokens/:id': ({ services, actor, id }) => revokeToken(services, actor, id),

  'POST /workspaces': ({ services, actor, body }) => createWorkspaceHere(services, actor, body.name),
  'GET /workspaces': ({ services, actor, query }) => listWorkspaces(services, actor, query),
  'POST /workspaces/:id/switch': ({ services, actor, id }) => switchWorkspace(services, actor, id),

  'GET /audit': ({ services, actor, query }) => listAudit(services, actor, query),
  'GET /audit/actors': ({ services, actor }) => listAuditActors(services, actor),

  'GET /me': ({ services, actor }) => describeViewer(services, actor),
  'PATCH /me': ({ services, actor, body }) => changeAccount(services, actor, body),
};
