import { z } from 'zod';
import { type Actor, Id, Role } from '../common/shapes';
import { Email, NewPassword, Password } from './people';
import { Refusal } from '../common/refusal';

export const SignIn = z.union(
  [
    z.strictObject({ email: Email, password: Password }),
    z.strictObject({ token: z.string().trim() }),
    z.strictObject({ ticket: z.string() }),
    z.strictObject({ invitation: z.string(), password: NewPassword }),
    z.strictObject({ reset: z.string(), password: NewPassword }),
    z.strictObject({ signOn: z.string(), password: Password.optional() }),
    z.strictObject({ code: z.string().trim(), verifier: z.string() }),
  ],
  'must hold an e-mail address and a password, a token, or the ticket of a link',
);
export type SignIn = z.infer<typeof SignIn>;

export interface NewSession {
  token: string;
  expiresAt: string;
}

const LINK_PATHS = {
  sign_in: '/sign-in',
  invitation: '/sign-in/invitation',
  reset: '/sign-in/reset',
  link: '/sign-in/link',
};
export type LinkPurpose = keyof typeof LINK_PATHS;

/** The ticket goes in the fragment, which browsers do not send, so that no proxy logs it. */
export function linkTo(url: string, purpose: LinkPurpose, ticket: string): string {
  return `${url}${LINK_PATHS[purpose]}#${ticket}`;
}

export function readLink(text: string): { url: string; purpose: LinkPurpose; ticket: string } | undefined {
  const [, url, path, ticket = ''] = /^(https?:\/\/.+?)(\/sign-in[\w/]*)#(\S*)$/.exec(text.trim()) ?? [];
  const purpose = (Object.keys(LINK_PATHS) as LinkPurpose[]).find((each) => LINK_PATHS[each] === path);
  return url && purpose ? { url, purpose, ticket } : undefined;
}

export function invalidLink(nextStep: string): Refusal {
  return new Refusal('unauthenticated', `This link has been used, has expired or is incomplete. ${nextStep}`);
}

/** Someone who is not signed in yet. */
export interface Visitor {
  address: string;
  /** The random id that a browser was given when it first signed in. */
  browser?: string;
  channel: string;
}

/** A user who is authenticated by a token or a session. */
export interface Caller extends Actor {
  userId: string;
  sessionId: string | null;
  tokenName: string | null;
  /** True if the credential controls the whole account, as a password does and an API token does not. */
  ownsAccount: boolean;
}

/** Refuses an API token, which could otherwise make a credential with a later expiry or wider rights. */
export function requireAccount({ ownsAccount }: Caller): void {
  if (!ownsAccount) {
    throw new Refusal(
      'forbidden',
      'An API token cannot do this. Sign in, in the browser or with `runtree login`.',
    );
  }
}

export function requireInstallAdmin(caller: Caller): void {
  requireAccount(caller);
  if (!caller.isInstallAdmin) throw new Refusal('forbidden', "Only the install's admin may do this.");
}

export class TooManyAttempts extends Refusal {
  constructor(
    readonly retryAfterSeconds: number,
    what = 'wrong passwords',
  ) {
    super('too_many', `Too many ${what}. Try again in ${Math.ceil(retryAfterSeconds / 60)} min.`);
  }
}

export const Viewer = z
  .object({
    id: Id,
    name: z.string(),
    email: z.string().nullable(),
    hasPassword: z.boolean(),
    isLinked: z.boolean().describe("To the install's provider of single sign-on"),
    role: Role,
    workspace: z.object({ id: Id, name: z.string(), organisationId: Id }),
    isInstallAdmin: z.boolean(),
    ownsAccount: z.boolean().describe('False for an API token, which cannot make tokens or set a password'),
    temporalWebUrl: z.string().nullable().describe("The page of this install's namespace in Temporal Web"),
  })
  .meta({ id: 'Viewer' });
export type Viewer = z.infer<typeof Viewer>;
