import { z } from 'zod';
import { Id, Role } from '../common/shapes';
import { line } from '../common/text';
import { Email, Handle, InvitationInput, NewInvitation, Workspace, WorkspaceName } from './people';

const OrganisationName = line(100);

export const Organisation = z
  .object({ id: Id, name: z.string(), isOwner: z.boolean().describe('Whether you own it') })
  .meta({ id: 'Organisation' });
export type Organisation = z.infer<typeof Organisation>;

export const OwnerInvitationInput = z.strictObject({ email: Email }).meta({ id: 'OwnerInvitationInput' });

export const OrganisationInput = z
  .strictObject({
    name: OrganisationName,
    workspace: WorkspaceName.describe('The name of its first workspace'),
    email: Email.optional().describe('Of its first owner, who is invited. Default: you own it'),
  })
  .meta({ id: 'OrganisationInput' });
export type OrganisationInput = z.infer<typeof OrganisationInput>;

export const NewOrganisation = z
  .object({ ...Organisation.shape, workspaceId: Id, invitation: NewInvitation.nullable() })
  .meta({ id: 'NewOrganisation' });
export type NewOrganisation = z.infer<typeof NewOrganisation>;

export const OrganisationChanges = z
  .strictObject({ name: OrganisationName })
  .meta({ id: 'OrganisationChanges' });

export const OrganisationWorkspace = z
  .object({ ...Workspace.omit({ role: true }).shape, members: z.int().describe('How many it has') })
  .meta({ id: 'OrganisationWorkspace' });
export type OrganisationWorkspace = z.infer<typeof OrganisationWorkspace>;

export const WorkspaceDeletion = z
  .strictObject({ name: WorkspaceName.describe("The workspace's name, as a confirmation") })
  .meta({ id: 'WorkspaceDeletion' });

export const Person = z
  .object({
    id: Id.describe("The user's"),
    name: z.string().describe('Their e-mail address, or else the name that they have as a member'),
    email: z.string().nullable(),
    isOwner: z.boolean(),
    isInstallAdmin: z.boolean(),
    memberships: z.array(z.object({ workspaceId: Id, workspace: z.string(), name: z.string(), role: Role })),
  })
  .meta({ id: 'Person' });
export type Person = z.infer<typeof Person>;

export const UserChoice = z.strictObject({ userId: Id }).meta({ id: 'UserChoice' });
export const WorkspaceChoice = z.strictObject({ workspaceId: Id }).meta({ id: 'WorkspaceChoice' });

export const RoleInput = z
  .strictObject({
    workspaceId: Id,
    role: Role,
    name: Handle.optional().describe('For a workspace that is new to them. Default: their name in another'),
  })
  .meta({ id: 'RoleInput' });
export type RoleInput = z.infer<typeof RoleInput>;

export const OrganisationInvitationInput = z
  .strictObject({ workspaceId: Id, ...InvitationInput.shape })
  .meta({ id: 'OrganisationInvitationInput' });
export type OrganisationInvitationInput = z.infer<typeof OrganisationInvitationInput>;

export function describeMemberships({ memberships }: Person): string {
  return memberships.map(({ workspace, role }) => `${workspace} (${role})`).join(', ');
}
