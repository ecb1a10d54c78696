import { AuditEntry, AuditQuery } from '../../domain/people/audit';
import { pageOf, PageQuery } from '../../domain/common/page';
import {
  Invitation,
  InvitationInput,
  Member,
  MemberChanges,
  NewInvitation,
  NewToken,
  PasswordReset,
  PasswordResetInput,
  Token,
  TokenInput,
  Workspace,
  WorkspaceInput,
} from '../../domain/people/people';
import { offerReset } from '../../operations/people/account';
import { listAudit } from '../../operations/people/audit';
import { invite, listInvitations, withdrawInvitation } from '../../operations/people/invitations';
import { changeRole, listMembers, removeMember } from '../../operations/people/members';
import { createToken, listTokens, revokeToken } from '../../operations/people/tokens';
import { createWorkspace, listWorkspaces, switchWorkspace } from '../../operations/people/workspaces';
import { route } from '../route';

export const peopleRoutes = [
  route(
    'GET /members',
    { summary: 'List members', role: 'member', answer: pageOf(Member) },
    ({ services, actor }) => listMembers(services, actor),
  ),
  route(
    'PATCH /members/:id',
    { summary: "Change a member's role", role: 'admin', body: MemberChanges, answer: Member },
    ({ services, actor, id, body }) => changeRole(services, actor, id, body.role),
  ),
  route(
    'DELETE /members/:id',
    { summary: 'Remove a member, with their tokens and sessions here', role: 'admin' },
    ({ services, actor, id }) => removeMember(services, actor, id),
  ),

  route(
    'POST /invitations',
    {
      summary: 'Invite someone, with a link to pass on',
      role: 'admin',
      body: InvitationInput,
      answer: NewInvitation,
      creates: true,
    },
    ({ services, actor, body }) => invite(services, actor, body),
  ),
  route(
    'GET /invitations',
    { summary: 'List open invitations', role: 'admin', answer: pageOf(Invitation) },
    ({ services, actor }) => listInvitations(services, actor),
  ),
  route(
    'DELETE /invitations/:id',
    { summary: 'Withdraw an invitation', role: 'admin' },
    ({ services, actor, id }) => withdrawInvitation(services, actor, id),
  ),
  route(
    'POST /password-resets',
    {
      summary: "Make a link to a new password, as the install's admin",
      role: 'viewer',
      body: PasswordResetInput,
      answer: PasswordReset,
      creates: true,
    },
    ({ services, actor, body }) => offerReset(services, actor, body.email),
  ),

  route(
    'POST /tokens',
    { summary: 'Create an API token', role: 'viewer', body: TokenInput, answer: NewToken, creates: true },
    ({ services, actor, body }) => createToken(services, actor, body),
  ),
  route(
    'GET /tokens',
    { summary: "List your tokens, or as an admin everyone's", query: PageQuery, answer: pageOf(Token) },
    ({ services, actor, query }) => listTokens(services, actor, query),
  ),
  route(
    'DELETE /tokens/:id',
    { summary: "Revoke a token, your own or as an admin anyone's", role: 'viewer' },
    ({ services, actor, id }) => revokeToken(services, actor, id),
  ),

  route(
    'POST /workspaces',
    {
      summary: "Create a workspace, as the install's admin",
      role: 'viewer',
      body: WorkspaceInput,
      answer: Workspace,
      creates: true,
    },
    ({ services, actor, body }) => createWorkspace(services, actor, body.name),
  ),
  route(
    'GET /workspaces',
    { summary: 'List your workspaces', answer: pageOf(Workspace) },
    ({ services, actor }) => listWorkspaces(services, actor),
  ),
  route(
    'POST /workspaces/:id/switch',
    { summary: 'Move this session to another workspace', answer: Workspace, changesNothing: true },
    ({ services, actor, id }) => switchWorkspace(services, actor, id),
  ),

  route(
    'GET /audit',
    { summary: 'Read who did what', role: 'admin', query: AuditQuery, answer: pageOf(AuditEntry) },
    ({ services, actor, query }) => listAudit(services, actor, query),
  ),
];
