import { pageOf } from '../../domain/common/page';
import { AuditEntry, AuditQuery } from '../../domain/people/audit';
import {
  NewOrganisation,
  Organisation,
  OrganisationChanges,
  OrganisationInput,
  OrganisationInvitationInput,
  OrganisationWorkspace,
  OwnerInvitationInput,
  Person,
  RoleInput,
  UserChoice,
  WorkspaceChoice,
  WorkspaceDeletion,
} from '../../domain/people/organisation';
import { Invitation, Member, NewInvitation, Workspace, WorkspaceInput } from '../../domain/people/people';
import { creates, type RouteTable } from './spec';

const forOwners = true;

export const organisationRoutes = {
  'GET /organisations': { action: 'List your organisations', answer: pageOf(Organisation) },
  'POST /organisations': {
    action: 'Create an organisation',
    summary: "Create an organisation with its first workspace, as the install's admin",
    role: 'viewer',
    auditsItself: true,
    body: OrganisationInput,
    ...creates(NewOrganisation),
  },
  'PATCH /organisations/:id': {
    action: 'Rename an organisation',
    forOwners,
    body: OrganisationChanges,
    answer: Organisation,
  },
  'GET /organisations/:id/audit': {
    action: 'Read what owners did',
    forOwners,
    query: AuditQuery,
    answer: pageOf(AuditEntry),
  },

  'GET /organisations/:id/workspaces': {
    action: "List an organisation's workspaces",
    forOwners,
    answer: pageOf(OrganisationWorkspace),
  },
  'POST /organisations/:id/workspaces': {
    action: 'Create a workspace',
    summary: 'Create a workspace, with you as its admin',
    forOwners,
    body: WorkspaceInput,
    ...creates(Workspace),
  },
  'PATCH /organisations/:id/workspaces/:itemId': {
    action: 'Rename a workspace',
    summary: 'Rename a workspace. Its former names go on working',
    forOwners,
    body: WorkspaceInput,
    answer: OrganisationWorkspace,
  },
  'POST /organisations/:id/workspaces/:itemId/delete': {
    action: 'Delete a workspace',
    summary: 'Delete a workspace for good, with all that it holds',
    forOwners,
    body: WorkspaceDeletion,
  },

  'GET /organisations/:id/members': {
    action: 'List the members of all workspaces',
    forOwners,
    answer: pageOf(Person),
  },
  'PATCH /organisations/:id/members/:itemId': {
    action: 'Give a member a role in a workspace',
    summary: 'Give a member of any workspace a role in one, which adds them to it if need be',
    forOwners,
    body: RoleInput,
    answer: Person,
  },
  'POST /organisations/:id/members/:itemId/remove': {
    action: 'Remove a member from one workspace',
    forOwners,
    body: WorkspaceChoice,
  },
  'DELETE /organisations/:id/members/:itemId': { action: 'Remove a member from all workspaces', forOwners },

  'GET /organisations/:id/invitations': {
    action: 'List open invitations',
    forOwners,
    answer: pageOf(Invitation),
  },
  'POST /organisations/:id/invitations': {
    action: 'Invite someone',
    summary: 'Invite someone to a workspace, with a link to pass on',
    forOwners,
    body: OrganisationInvitationInput,
    ...creates(NewInvitation),
  },
  'DELETE /organisations/:id/invitations/:itemId': { action: 'Withdraw an invitation', forOwners },

  'POST /organisations/:id/owners': {
    action: 'Make a member an owner',
    forOwners,
    body: UserChoice,
    ...creates(Person),
  },
  'DELETE /organisations/:id/owners/:itemId': {
    action: 'Remove an owner',
    summary: 'Remove an owner, who stays a member',
    forOwners,
  },
  'POST /organisations/:id/owner-invitations': {
    action: 'Invite an owner',
    summary: "Invite an owner, as the install's admin",
    role: 'viewer',
    auditsItself: true,
    body: OwnerInvitationInput,
    ...creates(NewInvitation),
  },

  'POST /install-admin': {
    action: "Replace the install's admin",
    summary: "Make a member of this workspace the install's admin, in your place",
    role: 'viewer',
    body: UserChoice,
    answer: Member,
  },
} satisfies RouteTable;
