import { z } from 'zod';
import { ShortId } from '../common/page';
import { type Actor, Id, Role, Timestamp } from '../common/shapes';
import { Refusal } from '../common/refusal';
import { line } from '../common/text';

/** Whether someone who has one role may do what needs another. */
export function mayAct(has: Role, needs: Role): boolean {
  return Role.options.indexOf(has) >= Role.options.indexOf(needs);
}

export function requireRole({ role }: Pick<Actor, 'role'>, needs: Role, action = 'do it'): void {
  if (!mayAct(role, needs)) {
    throw new Refusal(
      'forbidden',
      `This needs the role ${needs}, and you act as ${role}. Ask an admin to ${action}.`,
    );
  }
}

/** An agent that calls through MCP uses a person's token, so only the channel tells the two apart. */
export function requirePerson({ channel }: { channel: string }, action: string): void {
  if (channel === 'mcp') {
    throw new Refusal('forbidden', `Only a person may ${action}, and no agent through MCP.`);
  }
}

/** A workflow's file may spell a name with capitals. */
export function isApprover({ approvers }: { approvers: string[] | null }, name: string): boolean {
  return approvers?.some((approver) => approver.toLowerCase() === name.toLowerCase()) ?? true;
}

/** Small ASCII letters only, so that no name can be made to look like another. */
export const Handle = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z0-9][a-z0-9._-]{0,39}$/, 'must be up to 40 letters, digits, dots, dashes and underscores');

/** From an e-mail address. */
export function suggestName(email: string): string {
  return /[a-z0-9][a-z0-9._-]{0,39}/.exec(email.toLowerCase().replace(/@.*/, ''))?.[0] ?? '';
}

export const Email = z.string().trim().toLowerCase().max(254).pipe(z.email('must be an e-mail address'));

export const MIN_PASSWORD_LENGTH = 12;
export const Password = z.string().max(256, 'must be at most 256 characters');
export const NewPassword = Password.min(
  MIN_PASSWORD_LENGTH,
  `must be at least ${MIN_PASSWORD_LENGTH} characters`,
);

export const WorkspaceName = Handle;
export const WorkspaceInput = z.strictObject({ name: WorkspaceName }).meta({ id: 'WorkspaceInput' });

export const Workspace = z
  .object({ id: Id, name: z.string(), organisationId: Id, role: Role.describe('Yours in it') })
  .meta({ id: 'Workspace' });
export type Workspace = z.infer<typeof Workspace>;

export const WorkspaceQuery = z.strictObject({
  holding: ShortId.optional().describe(
    'Only those with a run, task, workflow, trigger or project of this id',
  ),
});
export type WorkspaceQuery = z.infer<typeof WorkspaceQuery>;

export const Member = z
  .object({
    id: Id.describe("The user's"),
    name: z.string().describe('What `approvers` and the audit log call them. It never changes'),
    email: z.string().nullable(),
    role: Role,
    isFromGroup: z.boolean().describe('Whether a group of the provider of single sign-on gives the role'),
    isInstallAdmin: z.boolean(),
    joinedAt: Timestamp,
  })
  .meta({ id: 'Member' });
export type Member = z.infer<typeof Member>;

export const MemberChanges = z.strictObject({ role: Role }).meta({ id: 'MemberChanges' });

export const InvitationInput = z
  .strictObject({
    email: Email,
    name: Handle.describe('What `approvers` and the audit log will call them'),
    role: Role.default('member'),
  })
  .meta({ id: 'InvitationInput' });
export type InvitationInput = z.infer<typeof InvitationInput>;

export const Invitation = z
  .object({
    id: Id,
    workspaceId: Id,
    email: z.string(),
    name: z.string(),
    role: Role,
    makesOwner: z.boolean().describe("Whether they also become an owner of the workspace's organisation"),
    invitedBy: z.string(),
    expiresAt: Timestamp,
  })
  .meta({ id: 'Invitation' });
export type Invitation = z.infer<typeof Invitation>;

const Link = z.string().describe('Works once, and is shown only now');

export const NewInvitation = z.object({ ...Invitation.shape, link: Link }).meta({ id: 'NewInvitation' });
export type NewInvitation = z.infer<typeof NewInvitation>;

/** What the holder of the link is shown. */
export interface InvitationOffer extends Invitation {
  workspace: string;
  /** The organisation of which they become an owner. */
  ownerOf: string | null;
  hasAccount: boolean;
}

export const PasswordResetInput = z.strictObject({ email: Email }).meta({ id: 'PasswordResetInput' });

export const PasswordReset = z
  .object({ email: z.string(), link: Link, expiresAt: Timestamp })
  .meta({ id: 'PasswordReset' });
export type PasswordReset = z.infer<typeof PasswordReset>;

export const AccountChanges = z
  .strictObject({
    email: Email.optional(),
    password: NewPassword.optional(),
    currentPassword: Password.optional().describe('Needed once the account has a password'),
  })
  .meta({ id: 'AccountChanges' });
export type AccountChanges = z.infer<typeof AccountChanges>;

export const DEFAULT_TOKEN_DAYS = 90;

export const TokenInput = z
  .strictObject({
    name: line(100).describe('What it is for'),
    role: Role.optional().describe('Default: member, or viewer for a viewer'),
    expiresInDays: z.int().min(1).max(730).default(DEFAULT_TOKEN_DAYS),
  })
  .meta({ id: 'TokenInput' });
export type TokenInput = z.infer<typeof TokenInput>;

export const Token = z
  .object({
    id: Id,
    name: z.string(),
    owner: z.string(),
    role: Role.describe("The most that it may do. Its owner's role now is a limit too"),
    ownsAccount: z.boolean().describe("An install's first token, which does all that a password does"),
    createdAt: Timestamp,
    lastUsedAt: Timestamp.nullable(),
    expiresAt: Timestamp.nullable(),
  })
  .meta({ id: 'Token' });
export type Token = z.infer<typeof Token>;

export function isExpired({ expiresAt }: Token): boolean {
  return expiresAt !== null && Date.parse(expiresAt) <= Date.now();
}

export const NewToken = z
  .object({ ...Token.shape, token: z.string().describe('Shown only now') })
  .meta({ id: 'NewToken' });
export type NewToken = z.infer<typeof NewToken>;
