import { Refusal, unauthenticated } from '../../domain/common/refusal';
import { invalidLink, type NewSession, type SignIn, type Visitor } from '../../domain/people/session';
import { recordAudit } from '../../store/audit';
import type { Db } from '../../store/database';
import { actorOfUser } from '../../store/members';
import { deleteSession, insertSession } from '../../store/sessions';
import { lockSignOn } from '../../store/sign-on';
import { findTicket, spendTicket } from '../../store/tickets';
import type { TokenRow } from '../../store/tokens';
import { findUser, lockUser, readUser } from '../../store/users';
import { selectWorkspacesOf } from '../../store/workspaces';
import { onDatabase } from '../on-database';
import { readToken } from './authenticate';
import { announceAll } from '../sign-on/apply-groups';
import { prepareAnswer } from '../sign-on/arrive';
import { byCliCode } from '../sign-on/cli';
import { requireMayUsePassword, requirePasswordsOn } from '../sign-on/passwords';
import { prepareReset } from './account';
import { prepareToJoin } from './invitations';
import { checkPassword, rememberVisitor } from './check-password';
import type { SignInStep } from './sign-in-step';
import type { Services } from '../services';

const NO_WORKSPACE = 'You are a member of no workspace. Open an invitation, or ask an admin for one.';

export async function signIn(services: Services, visitor: Visitor, given: SignIn): Promise<NewSession> {
  // Before a password is looked at, so that none can be tried out while they are off.
  if ('password' in given) await requirePasswordsOn(services.db);
  return startSession(services, visitor, await prepareSignIn(services, visitor, given));
}

export async function startSession(
  services: Services,
  visitor: Visitor,
  lastStep: SignInStep,
): Promise<NewSession> {
  const {
    session,
    changedWorkspaceIds = [],
    whyNoWorkspace = NO_WORKSPACE,
  } = await services.db.$transaction(async (tx) => {
    await lockSignOn(tx);
    const outcome = await lastStep(tx);
    return { ...outcome, session: await insertAuditedSession(tx, visitor, outcome) };
  });
  await announceAll(services, changedWorkspaceIds);
  // Only now, since a password reset and the loss of a group must not be rolled back.
  if (!session) throw new Refusal('forbidden', whyNoWorkspace);
  return session;
}

/** Undefined for a user who is in no workspace. */
async function insertAuditedSession(
  tx: Db,
  visitor: Visitor,
  { userId, action, token, method = 'password', expiresAt, ...wanted }: Awaited<ReturnType<SignInStep>>,
): Promise<NewSession | undefined> {
  const user = await readUser(tx, userId);
  if (method === 'password') await requireMayUsePassword(tx, user);
  const workspaceId = wanted.workspaceId ?? (await selectWorkspacesOf(tx, userId))[0]?.id;
  const actor = workspaceId && (await actorOfUser(tx, workspaceId, userId));
  if (!actor) return undefined;

  // A token does not prove the password, so it must not raise the limit on guesses.
  if (user.email && !token) await rememberVisitor(tx, visitor, user.email);
  await recordAudit(tx, { ...actor, channel: visitor.channel, tokenName: token?.name }, { action });
  return insertSession(tx, { ...actor, userId }, { method, tokenId: token?.id, expiresAt });
}

export const signOut = onDatabase(deleteSession);

/** Each way refuses a wrong secret here, so that a stranger never takes the lock that every sign-in waits for. */
async function prepareSignIn(services: Services, visitor: Visitor, given: SignIn): Promise<SignInStep> {
  if ('token' in given) return byToken(await readToken(services, given.token));
  if ('ticket' in given) return byLink(services, given.ticket);
  if ('reset' in given) return prepareReset(services, given.reset, given.password);
  if ('invitation' in given) return prepareToJoin(services, visitor, given.invitation, given.password);
  if ('signOn' in given) return prepareAnswer(services, visitor, given);
  if ('code' in given) return byCliCode(services, given.code, given.verifier);
  return byPassword(services, visitor, given);
}

function byToken(token: TokenRow): SignInStep {
  const { userId, workspaceId } = token;
  return () =>
    Promise.resolve({ userId, workspaceId, token, method: 'token', action: 'Sign in with a token' });
}

async function byLink({ db }: Services, ticket: string): Promise<SignInStep> {
  const spent = invalidLink('`runtree sign-in-link` prints another.');
  const userId = await findTicket(db, 'sign_in', ticket);
  if (!userId) throw spent;

  return async (tx) => {
    if (!(await spendTicket(tx, ticket))) throw spent;
    return { userId, method: 'link', action: 'Sign in with a link' };
  };
}

async function byPassword(
  services: Services,
  visitor: Visitor,
  { email, password }: { email: string; password: string },
): Promise<SignInStep> {
  const wrong = unauthenticated('The e-mail address or the password is wrong.');
  const { passwordHash = null } = (await findUser(services.db, email)) ?? {};
  if (!(await checkPassword(services, visitor, { email, passwordHash }, password))) throw wrong;

  return async (tx) => {
    const user = await lockUser(tx, email);
    // The password may have changed since it was checked, and a change must end every session.
    if (user?.passwordHash !== passwordHash) throw wrong;
    return { userId: user.id, action: 'Sign in' };
  };
}
