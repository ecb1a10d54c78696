import { Refusal, unauthenticated } from '../../domain/common/refusal';
import { mayAct } from '../../domain/people/people';
import type { Caller } from '../../domain/people/session';
import { actorOfUser, type Membership } from '../../store/members';
import { findSession } from '../../store/sessions';
import { findToken, noteUse, type TokenRow } from '../../store/tokens';
import { findWorkspaceId } from '../../store/workspaces';
import type { Services } from '../services';

/** A request's credentials. `workspace` selects a different workspace than the token's or the session's. */
export interface Credentials {
  token?: string;
  cookie?: string;
  workspace?: string;
}

interface Identity extends Membership {
  sessionId: string | null;
  token: TokenRow | null;
}

/** Reads the membership anew each time, so that a change of role or a removal counts at once. */
export async function authenticate(services: Services, credentials: Credentials): Promise<Caller> {
  const { db } = services;
  const { workspace } = credentials;
  const { userId, sessionId, token, ...own } = await identify(services, credentials);
  if (token) await useToken(services, token);

  const ownsAccount = token?.ownsAccount ?? true;
  const workspaceId = workspace ? await findWorkspaceId(db, workspace) : own.workspaceId;
  if (workspaceId !== own.workspaceId && !ownsAccount) {
    throw new Refusal('forbidden', `This token is not for the workspace ${workspace ?? ''}.`);
  }
  const actor = workspaceId && (await actorOfUser(db, workspaceId, userId));
  if (!actor) {
    throw workspace
      ? new Refusal('forbidden', `You are no member of a workspace ${workspace}.`)
      : unauthenticated('You are no longer a member of this workspace.');
  }

  const role = token && mayAct(actor.role, token.role) ? token.role : actor.role;
  const isInstallAdmin = actor.isInstallAdmin && (ownsAccount || role === 'admin');
  return { ...actor, userId, role, isInstallAdmin, sessionId, tokenName: token?.name ?? null, ownsAccount };
}

export async function readToken(services: Services, secret: string): Promise<TokenRow> {
  const token = await findToken(services.db, secret);
  if (!token) throw unknownToken();
  await useToken(services, token);
  return token;
}

async function identify({ db }: Services, { token: bearer, cookie }: Credentials): Promise<Identity> {
  const secret = bearer ?? cookie;
  if (!secret) throw unauthenticated('Send a token as `Authorization: Bearer <token>`.');

  const token = bearer && (await findToken(db, bearer));
  if (token) return { workspaceId: token.workspaceId, userId: token.userId, sessionId: null, token };
  const session = await findSession(db, secret);
  if (session) return { ...session, sessionId: session.id };
  throw bearer ? unknownToken() : unauthenticated('This session has ended. Sign in again.');
}

async function useToken({ db }: Services, token: TokenRow): Promise<void> {
  if (token.expiresAt && token.expiresAt <= new Date()) {
    const day = token.expiresAt.toISOString().slice(0, 10);
    throw unauthenticated(`This token expired on ${day}. Make another under Settings, Tokens.`);
  }
  await noteUse(db, token);
}

function unknownToken(): Refusal {
  return unauthenticated(
    'This token is not valid, or no longer. Sign in with `runtree login`, or make one under Settings, Tokens.',
  );
}
