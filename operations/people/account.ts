import type { AccountChanges, PasswordReset } from '../../domain/people/people';
import { invalid, Refusal } from '../../domain/common/refusal';
import {
  type Caller,
  invalidLink,
  linkTo,
  requireAccount,
  requireInstallAdmin,
  type Viewer,
  type Visitor,
} from '../../domain/people/session';
import type { Db } from '../../store/database';
import { deleteKnownClients } from '../../store/password-attempts';
import { hashPassword } from '../../store/passwords';
import { deleteSessionsOf } from '../../store/sessions';
import { findProvider } from '../../store/sign-on';
import { deleteTicketsOf, findTicket, insertTicket, spendTicket } from '../../store/tickets';
import { findUser, lockUser, readUser, updateUser, type User } from '../../store/users';
import { readWorkspace } from '../../store/workspaces';
import { type AuditedCaller, recordAbout } from '../organisations/access';
import type { Services } from '../services';
import { requireMayUsePassword, requirePasswordsOn } from '../sign-on/passwords';
import { checkPassword, rememberVisitor, resetPasswordLimits } from './check-password';
import type { SignInStep } from './sign-in-step';

const SET_WITHOUT_WORKSPACE =
  'Your new password is set. You are a member of no workspace. Open an invitation, or ask an admin for one.';

export async function describeViewer({ db, settings }: Services, caller: Caller): Promise<Viewer> {
  const { userId: id, name, role, isInstallAdmin, ownsAccount } = caller;
  const base = settings.temporalWebUrl?.replace(/\/+$/, '');
  const namespace = encodeURIComponent(settings.temporalNamespace);
  const { email, passwordHash, issuer } = await readUser(db, id);
  return {
    id,
    name,
    email,
    hasPassword: passwordHash !== null,
    isLinked: issuer !== null && issuer === (await findProvider(db))?.issuer,
    role,
    workspace: await readWorkspace(db, caller.workspaceId),
    isInstallAdmin,
    ownsAccount,
    temporalWebUrl: base ? `${base}/namespaces/${namespace}` : null,
  };
}

export async function changeAccount(
  services: Services,
  caller: Caller & Visitor,
  changes: AccountChanges,
): Promise<Viewer> {
  requireAccount(caller);
  const { email, password } = changes;
  const user = await readUser(services.db, caller.userId);
  await requireMayUsePassword(services.db, user);
  await checkMayChange(services, caller, user, changes);
  const passwordHash = password && (await hashPassword(password));

  await services.db.$transaction(async (tx) => {
    if (passwordHash) await setPassword(tx, user, passwordHash, caller.sessionId);
    if (email && email !== user.email) await setEmail(tx, user, email);
    const signsInAs = email ?? user.email;
    if (signsInAs) await rememberVisitor(tx, caller, signsInAs);
  });
  return describeViewer(services, caller);
}

/** Only the install's admin may do this, since the link gives access to all of the user's workspaces. */
export async function offerReset(
  { db, settings }: Services,
  caller: AuditedCaller,
  email: string,
): Promise<PasswordReset> {
  requireInstallAdmin(caller);
  await requirePasswordsOn(db);
  const user = await findUser(db, email);
  if (!user) throw invalid('email', 'belongs to no account');
  await recordAbout(db, caller, user.id, {
    action: 'Make a link to a new password',
    details: { email },
  });
  await deleteTicketsOf(db, user.id, 'reset');
  const { secret, stored } = await insertTicket(db, 'reset', user.id);
  return {
    email,
    link: linkTo(settings.publicUrl, 'reset', secret),
    expiresAt: stored.expiresAt.toISOString(),
  };
}

export async function prepareReset({ db }: Services, ticket: string, password: string): Promise<SignInStep> {
  const spent = invalidLink("Ask the install's admin for another.");
  const userId = await findTicket(db, 'reset', ticket);
  if (!userId) throw spent;
  const passwordHash = await hashPassword(password);

  return async (tx) => {
    if (!(await spendTicket(tx, ticket))) throw spent;
    await setPassword(tx, await readUser(tx, userId), passwordHash, null);
    return { userId, action: 'Reset a forgotten password', whyNoWorkspace: SET_WITHOUT_WORKSPACE };
  };
}

async function checkMayChange(
  services: Services,
  visitor: Visitor,
  { email, passwordHash, issuer, isInstallAdmin }: User,
  changes: AccountChanges,
): Promise<void> {
  // With a password of their own making, someone could go on signing in after the provider has shut them out.
  if (issuer && !passwordHash && !isInstallAdmin) {
    throw new Refusal('forbidden', 'Your account uses single sign-on, and has no password.');
  }
  if (!email || !passwordHash) {
    const given = { email, ...changes };
    const missing = (['email', 'password'] as const).find((field) => !given[field]);
    if (missing) throw invalid(missing, 'is required, since this account has none yet');
  } else if (!changes.currentPassword) {
    throw invalid('currentPassword', 'is required');
  } else if (!(await checkPassword(services, visitor, { email, passwordHash }, changes.currentPassword))) {
    throw invalid('currentPassword', 'is wrong');
  }
}

async function setEmail(tx: Db, user: User, email: string): Promise<void> {
  if (await lockUser(tx, email)) throw invalid('email', 'belongs to another account');
  await updateUser(tx, user.id, { email });
  // The old address may become another account's.
  if (user.email) await deleteKnownClients(tx, user.email);
}

/** Also ends the user's other sessions, and invalidates their sign-in and reset links. */
async function setPassword(
  tx: Db,
  { id, email }: User,
  passwordHash: string,
  keptSessionId: string | null,
): Promise<void> {
  if (email) {
    await lockUser(tx, email);
    await resetPasswordLimits(tx, email);
  }
  await updateUser(tx, id, { passwordHash });
  await deleteSessionsOf(tx, id, keptSessionId);
  await deleteTicketsOf(tx, id);
}
