import { pageOf, PageQuery } from '../../domain/common/page';
import { AuditActor, AuditEntry, AuditQuery } from '../../domain/people/audit';
import {
  AccountChanges,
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
  WorkspaceQuery,
} from '../../domain/people/people';
import { Viewer } from '../../domain/people/session';
import { creates, type RouteTable } from './spec';

export const peopleRoutes = {
  'GET /members': { action: 'List members', role: 'member', answer: pageOf(Member) },
  'PATCH /members/:id': {
    action: "Change a member's role",
    role: 'admin',
    body: MemberChanges,
    answer: Member,
  },
  'DELETE /members/:id': {
    action: 'Remove a member',
    summary: 'Remove a member, with their tokens and sessions here',
    role: 'admin',
  },

  'POST /invitations': {
    action: 'Invite someone',
    summary: 'Invite someone, with a link to pass on',
    role: 'admin',
    body: InvitationInput,
    ...creates(NewInvitation),
  },
  'GET /invitations': { action: 'List open invitations', role: 'admin', answer: pageOf(Invitation) },
  'DELETE /invitations/:id': { action: 'Withdraw an invitation', role: 'admin' },
  'POST /password-resets': {
    action: 'Make a link to a new password',
    summary: "Make a link to a new password, as the install's admin",
    role: 'viewer',
    auditsItself: true,
    body: PasswordResetInput,
    ...creates(PasswordReset),
  },

  'POST /tokens': { action: 'Create an API token', role: 'viewer', body: TokenInput, ...creates(NewToken) },
  'GET /tokens': {
    action: "List your tokens, or as an admin everyone's",
    query: PageQuery,
    answer: pageOf(Token),
  },
  'DELETE /tokens/:id': {
    action: 'Revoke a token',
    summary: "Revoke a token, your own or as an admin anyone's",
    role: 'viewer',
  },

  'POST /workspaces': {
    action: 'Create a workspace',
    summary: "Create a workspace in this one's organisation, as its owner or the install's admin",
    role: 'viewer',
    body: WorkspaceInput,
    ...creates(Workspace),
  },
  'GET /workspaces': { action: 'List your workspaces', query: WorkspaceQuery, answer: pageOf(Workspace) },
  'POST /workspaces/:id/switch': {
    action: 'Move this session to another workspace',
    answer: Workspace,
    changesNothing: true,
  },

  'GET /audit': { action: 'Read who did what', role: 'admin', query: AuditQuery, answer: pageOf(AuditEntry) },
  'GET /audit/actors': {
    action: 'List present and former members',
    role: 'admin',
    answer: pageOf(AuditActor),
  },

  'GET /me': { action: 'Read your account', summary: 'Who the token or cookie belongs to', answer: Viewer },
  'PATCH /me': {
    action: 'Change an e-mail address or password',
    summary: 'Change an e-mail address or password, your own',
    role: 'viewer',
    body: AccountChanges,
    answer: Viewer,
  },
} satisfies RouteTable;
