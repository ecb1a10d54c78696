import { Refusal, unauthenticated } from '../../domain/common/refusal';
import { invalidLink, type NewSession, type SignIn, type Visitor } from '../../domain/people/session';
import { recordAudit } from '../../store/audit';
import { actorOfUser } from '../../store/members';
import { deleteSession, insertSession } from '../../store/sessions';
import { findTicket, spendTicket } from '../../store/tickets';
import type { TokenRow } from '../../store/tokens';
import { findUser, lockUser, readUser } from '../../store/users';
import { selectWorkspacesOf } from '../../store/workspaces';
import { onDatabase } from '../on-database';
import { readToken } from './authenticate';
import { announceChange } from '../runs/follow-changes';
import { prepareReset } from './account';
import { prepareToJoin } from './invitations';
import { checkPassword, rememberVisitor } from './check-password';
import type { SignInStep } from './sign-in-step';
import type { Services } from '../services';

export async function signIn(services: Services, visitor: Visitor, given: SignIn): Promise<NewSession> {
  const lastStep = await prepareSignIn(services, visitor, given);
  const signedIn = await services.db.$transaction(async (tx) => {
    const { userId, action, token, ...wanted } = await lastStep(tx);
    const workspaceId = wanted.workspaceId ?? (await selectWorkspacesOf(tx, userId))[0]?.id;
    const actor = workspaceId && (await actorOfUser(tx, workspaceId, userId));
    // Throwing would roll back a password reset, which a former member needs to accept an invitation.
    if (!actor) return undefined;

    // A token does not prove the password, so it must not raise the limit on guesses.
    const { email } = await readUser(tx, userId);
    if (email && !token) await rememberVisitor(tx, visitor, email);
    await recordAudit(tx, { ...actor, channel: visitor.channel, tokenName: token?.name }, { action });
    return { scope: actor, session: await insertSession(tx, { ...actor, userId }, token?.id) };
  });
  if (!signedIn) {
    const done = 'reset' in given ? 'Your new password is set. ' : '';
    throw new Refusal(
      'forbidden',
      `${done}You are a member of no workspace. Open an invitation, or ask an admin for one.`,
    );
  }
  if ('invitation' in given) await announceChange(services, signedIn.scope);
  return signedIn.session;
}

export const signOut = onDatabase(deleteSession);

async function prepareSignIn(services: Services, visitor: Visitor, given: SignIn): Promise<SignInStep> {
  if ('token' in given) return byToken(await readToken(services, given.token));
  if ('ticket' in given) return byLink(given.ticket);
  if ('reset' in given) return prepareReset(services, given.reset, given.password);
  if ('invitation' in given) return prepareToJoin(services, visitor, given.invitation, given.password);
  return byPassword(services, visitor, given);
}

function byToken(token: TokenRow): SignInStep {
  const { userId, workspaceId } = token;
  return () => Promise.resolve({ userId, workspaceId, token, action: 'Sign in with a token' });
}

function byLink(ticket: string): SignInStep {
  return async (tx) => {
    const userId = await findTicket(tx, 'sign_in', ticket);
    if (userId && (await spendTicket(tx, ticket))) return { userId, action: 'Sign in with a link' };
    throw invalidLink('`runtree sign-in-link` prints another.');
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
