import { listOrganisations } from '../../operations/organisations/access';
import { deleteWorkspace } from '../../operations/organisations/delete-workspace';
import {
  createOrganisation,
  inviteOwner,
  renameOrganisation,
} from '../../operations/organisations/organisations';
import {
  addOwner,
  inviteAsOwner,
  listInvitationsIn,
  listPeople,
  removeFromOrganisation,
  removeFromWorkspace,
  removeOwner,
  setRole,
  withdrawAsOwner,
} from '../../operations/organisations/people';
import {
  createWorkspace,
  listWorkspacesIn,
  renameWorkspace,
} from '../../operations/organisations/workspaces';
import { listAudit } from '../../operations/people/audit';
import { replaceInstallAdmin } from '../../operations/people/install-admin';
import type { organisationRoutes } from '../routes/organisations';
import type { Handlers } from './handler';

export const organisationHandlers: Handlers<typeof organisationRoutes> = {
  'GET /organisations': ({ services, actor }) => listOrganisations(services, actor),
  'POST /organisations': ({ services, actor, body }) => createOrganisation(services, actor, body),
  'PATCH /organisations/:id': ({ services, id, body }) => renameOrganisation(services, id, body.name),
  'GET /organisations/:id/audit': ({ services, id, query }) =>
    listAudit(services, { organisationId: id }, query),

  'GET /organisations/:id/workspaces': ({ services, id }) => listWorkspacesIn(services, id),
  'POST /organisations/:id/workspaces': ({ services, actor, id, body }) =>
    createWorkspace(services, actor, id, body.name),
  'PATCH /organisations/:id/workspaces/:itemId': ({ services, actor, id, itemId, body }) =>
    renameWorkspace(services, actor, id, { id: itemId, ...body }),
  'POST /organisations/:id/workspaces/:itemId/delete': ({ services, actor, id, itemId, body }) =>
    deleteWorkspace(services, actor, id, { id: itemId, ...body }),

  'GET /organisations/:id/members': ({ services, id }) => listPeople(services, id),
  'PATCH /organisations/:id/members/:itemId': ({ services, actor, id, itemId, body }) =>
    setRole(services, actor, id, itemId, body),
  'POST /organisations/:id/members/:itemId/remove': ({ services, actor, id, itemId, body }) =>
    removeFromWorkspace(services, actor, id, { userId: itemId, ...body }),
  'DELETE /organisations/:id/members/:itemId': ({ services, actor, id, itemId }) =>
    removeFromOrganisation(services, actor, id, itemId),

  'GET /organisations/:id/invitations': ({ services, id }) => listInvitationsIn(services, id),
  'POST /organisations/:id/invitations': ({ services, actor, id, body }) =>
    inviteAsOwner(services, actor, id, body),
  'DELETE /organisations/:id/invitations/:itemId': ({ services, actor, id, itemId }) =>
    withdrawAsOwner(services, actor, id, itemId),

  'POST /organisations/:id/owners': ({ services, actor, id, body }) =>
    addOwner(services, actor, id, body.userId),
  'DELETE /organisations/:id/owners/:itemId': ({ services, id, itemId }) => removeOwner(services, id, itemId),
  'POST /organisations/:id/owner-invitations': ({ services, actor, id, body }) =>
    inviteOwner(services, actor, id, body.email),

  'POST /install-admin': ({ services, actor, body }) => replaceInstallAdmin(services, actor, body.userId),
};
