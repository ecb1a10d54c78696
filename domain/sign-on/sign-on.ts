import { z } from 'zod';
import { BaseUrl, Id, Role, Timestamp } from '../common/shapes';
import { line } from '../common/text';
import { WorkspaceName } from '../people/people';
import { isLoopback } from '../project/repo-url';

export const DISCOVERY_PATH = '/.well-known/openid-configuration';

/** The page to which the provider sends people back. */
export function redirectUrlOf(publicUrl: string): string {
  return `${publicUrl}/sign-in/callback`;
}

/** Providers' consoles show the issuer with or without a last slash, or show the address of its document instead. */
export function bareIssuer(issuer: string): string {
  return issuer.replace(DISCOVERY_PATH, '').replace(/\/+$/, '');
}

const Issuer = BaseUrl.refine(
  (url) => url.startsWith('https:') || isLoopback(URL.parse(url)?.hostname ?? ''),
  'must begin with https://',
);

export const PROVIDER_DEFAULTS = { scopes: null, groupsClaim: 'groups', sessionHours: 24, tokenDays: 30 };

export const Provider = z
  .object({
    name: line(40).describe("What the sign-in page calls it. Default: the issuer's host"),
    issuer: Issuer,
    clientId: line(500),
    scopes: line(500)
      .nullable()
      .describe('Default: `openid email profile`, and `groups` where the provider offers it'),
    groupsClaim: line(200).describe('A claim, or a path such as `realm_access.roles`. Default: `groups`'),
    sessionHours: z.int().min(1).max(720).describe('How long a session lasts. Default: 24'),
    tokenDays: z
      .int()
      .min(1)
      .max(730)
      .describe("How long after someone's last sign-on their tokens and chat accounts work. Default: 30"),
  })
  .meta({ id: 'SignOnProvider' });
export type Provider = z.infer<typeof Provider>;

export const ProviderChanges = z
  .strictObject({
    ...Provider.shape,
    clientSecret: line(2000).describe('Needed again with a new issuer or client. It is never shown'),
  })
  .partial()
  .meta({ id: 'SignOnProviderChanges' });
export type ProviderChanges = z.infer<typeof ProviderChanges>;

export const SignOnSettings = z
  .object({
    redirectUrl: z.string().describe('To register with the provider'),
    provider: Provider.nullable(),
    allowsPasswords: z.boolean(),
  })
  .meta({ id: 'SignOnSettings' });
export type SignOnSettings = z.infer<typeof SignOnSettings>;

/** What anyone may know, in order to sign in. */
export interface SignInOptions {
  /** The install's public address. */
  url: string;
  /** Its name. */
  provider: string | null;
  allowsPasswords: boolean;
}

/** What the provider's answer will be used for, beyond signing in. Each is the ticket of a link. */
export const SignOnStart = z.strictObject({
  invitation: z.string().max(100).optional(),
  link: z.string().max(100).optional(),
});
export type SignOnStart = z.infer<typeof SignOnStart>;

/** A person who is new to Runtree has the address of an account that exists. Is it theirs? */
export interface AccountQuestion {
  email: string;
  /** Stands for the provider's answer, for a few minutes. */
  signOn: string;
}

export const GroupMappingInput = z
  .strictObject({
    group: line(500).describe('Exactly as the provider sends it'),
    workspace: WorkspaceName.optional(),
    role: Role.optional().describe('In the workspace. Default: member'),
    organisationId: Id.optional().describe('In place of a workspace: the group owns this organisation'),
  })
  .meta({ id: 'GroupMappingInput' });
export type GroupMappingInput = z.infer<typeof GroupMappingInput>;

export const GroupMapping = z
  .object({
    id: Id,
    group: z.string(),
    role: z.enum([...Role.options, 'owner']),
    target: z.object({ id: Id, name: z.string() }).describe('The workspace, or for `owner` the organisation'),
  })
  .meta({ id: 'GroupMapping' });
export type GroupMapping = z.infer<typeof GroupMapping>;

export function describeMapping({ role, target }: GroupMapping): string {
  return role === 'owner' ? `owner of the organisation ${target.name}` : `${role} in ${target.name}`;
}

export const SignOnAccount = z
  .object({
    id: Id.describe("The user's"),
    name: z.string().describe('In the first workspace that they joined'),
    email: z.string().nullable(),
    subject: z.string().nullable().describe('Null unless the account is linked to the present provider'),
    groups: z.array(z.string()).describe('As the provider sent them at the last sign-on'),
  })
  .meta({ id: 'SignOnAccount' });
export type SignOnAccount = z.infer<typeof SignOnAccount>;

export const SignOnLink = z
  .object({
    id: Id,
    name: z.string(),
    link: z.string().describe('Works once, and is shown only now'),
    expiresAt: Timestamp,
  })
  .meta({ id: 'SignOnLink' });
export type SignOnLink = z.infer<typeof SignOnLink>;

/** The SHA-256 of a secret that only the CLI has. */
export const CliChallenge = z
  .string()
  .regex(/^[0-9a-f]{64}$/, 'is incomplete. Open the whole address that the CLI printed');
