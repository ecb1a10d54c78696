// Finds, links or makes the account of a person for whom the provider has vouched. An address never links an account,
// since neither Runtree's addresses nor all providers' are verified.
import { DAY_MS, HOUR_MS } from '../../domain/common/duration';
import { conflict, invalid, Refusal, unauthenticated } from '../../domain/common/refusal';
import { someOf } from '../../domain/common/text';
import { invalidLink, type Visitor } from '../../domain/people/session';
import type { Person } from '../../domain/sign-on/claims';
import type { Provider } from '../../domain/sign-on/sign-on';
import type { Db } from '../../store/database';
import { selectMappings } from '../../store/groups';
import { findLinkedUser, updateIdentity } from '../../store/identities';
import { deleteSessionById, deleteSessionsBegunBy, findSessionById } from '../../store/sessions';
import { findTicket, spendTicket } from '../../store/tickets';
import { findUser, insertUser, lockUser, readUser, updateUser, type User } from '../../store/users';
import { checkPassword } from '../people/check-password';
import { acceptInvitation, readInvitation } from '../people/invitations';
import type { SignInStep } from '../people/sign-in-step';
import type { Services } from '../services';
import { applyGroups } from './apply-groups';
import { settleGroups } from './groups-claim';
import { readProvider } from './provider';
import { type Purpose, unsealState } from './sealed-state';

const MAX_SHOWN_GROUPS = 10;

/** For a person who is new here: the address of an account that may be theirs. */
export async function findSimilarAccount(db: Db, person: Person, purpose: Purpose): Promise<string | null> {
  if (purpose.link ?? purpose.sessionId ?? (await findLinkedUser(db, person))) return null;
  const invited = purpose.invitation && (await readInvitation(db, purpose.invitation)).email;
  for (const email of [invited, person.email]) if (email && (await findUser(db, email))) return email;
  return null;
}

/** With the password, the person gets the similar account. Without it, they get a new one. */
export async function prepareAnswer(
  services: Services,
  visitor: Visitor,
  { signOn, password }: { signOn: string; password?: string },
): Promise<SignInStep> {
  const { person, purpose, email } = unsealState(services, 'askedForAccount', signOn);
  const wrong = invalid('password', `is not the one of ${email}`);
  const { passwordHash = null } = (await findUser(services.db, email)) ?? {};
  const givesPassword = password !== undefined;
  if (givesPassword && !(await checkPassword(services, visitor, { email, passwordHash }, password))) {
    throw wrong;
  }

  return async (tx) => {
    if (await findLinkedUser(tx, person)) throw unauthenticated('This sign-in has been used. Sign in again.');
    if (!givesPassword) return byProvider(person, purpose)(tx);
    const user = await lockUser(tx, email);
    if (user?.passwordHash !== passwordHash) throw wrong;
    return byProvider(person, purpose, user)(tx);
  };
}

/** `byPassword` is an account whose password the person has just given. */
export function byProvider(person: Person, purpose: Purpose, byPassword?: User): SignInStep {
  return async (tx) => {
    const provider = await readProvider(tx);
    if (person.issuer !== provider.issuer) {
      throw conflict('Single sign-on has changed meanwhile. Sign in again.');
    }
    const linked = await findLinkedUser(tx, person);
    const proven = byPassword ?? (await findProven(tx, purpose));
    if (proven && proven.id !== linked?.id) await makeRoom(tx, provider, linked, proven, purpose);

    const known = proven ?? linked;
    const groups = await settleGroups(tx, provider, person, known);
    const whyNoWorkspace = explainNoWorkspace(provider, groups);
    const isWelcome = known ?? purpose.invitation ?? (await hasMappedWorkspace(tx, groups));
    if (!isWelcome) throw new Refusal('forbidden', whyNoWorkspace);

    const { id } = known ?? (await insertUser(tx, { email: null, passwordHash: null }));
    const joined = purpose.invitation ? await join(tx, id, purpose.invitation) : undefined;
    await offerEmail(tx, id, person.email);
    const sessionMs = provider.sessionHours * HOUR_MS;
    const lapsesAt = new Date(Date.now() + Math.max(provider.tokenDays * DAY_MS, sessionMs));
    const user = await updateIdentity(tx, id, {
      issuer: person.issuer,
      subject: person.subject,
      groups,
      lapsesAt,
    });
    const changed = await applyGroups(tx, user, person);

    return {
      userId: id,
      workspaceId: joined?.workspaceId,
      method: 'provider',
      expiresAt: new Date(Date.now() + sessionMs),
      action:
        joined?.action ??
        (known && !linked ? 'Link an account to single sign-on' : 'Sign in with single sign-on'),
      changedWorkspaceIds: [...changed, ...(joined?.changedWorkspaceIds ?? [])],
      whyNoWorkspace,
    };
  };
}

export async function readLinkTicket(db: Db, ticket: string): Promise<string> {
  const userId = await findTicket(db, 'link', ticket);
  if (!userId) throw invalidLink("Ask the install's admin for another.");
  return userId;
}

/** The account of the admin's link or of the session. Either is used up, since a new session follows. */
async function findProven(tx: Db, { link, sessionId }: Purpose): Promise<User | undefined> {
  if (link) {
    const user = await readUser(tx, await readLinkTicket(tx, link));
    await spendTicket(tx, link);
    return user;
  }
  if (!sessionId) return undefined;
  const session = await findSessionById(tx, sessionId);
  if (!session) {
    throw unauthenticated('The session that wanted to link its account has ended. Sign in again.');
  }
  await deleteSessionById(tx, sessionId);
  return readUser(tx, session.userId);
}

/** A person has one account, and an account one person. Only the admin's link puts another in that one's place. */
async function makeRoom(
  tx: Db,
  { issuer, name }: Provider,
  linked: User | null,
  user: User,
  { link }: Purpose,
): Promise<void> {
  const advice = "The install's admin can unlink it.";
  if (linked) throw conflict(`Your account at ${name} is linked to another Runtree account. ${advice}`);
  if (user.issuer === issuer && !link) {
    throw conflict(`This Runtree account is linked to someone else at ${name}. ${advice}`);
  }
  await deleteSessionsBegunBy(tx, 'provider', user.id);
}

async function hasMappedWorkspace(tx: Db, groups: string[]): Promise<boolean> {
  return (await selectMappings(tx, groups)).some(({ role }) => role !== 'owner');
}

async function join(tx: Db, userId: string, ticket: string): ReturnType<SignInStep> {
  const { email } = await readInvitation(tx, ticket);
  const invited = await findUser(tx, email);
  if (invited && invited.id !== userId) {
    throw conflict(`This invitation is for the account ${email}. Ask an admin to invite another address.`);
  }
  const joined = await acceptInvitation(tx, ticket, userId);
  await offerEmail(tx, userId, email);
  return joined;
}

/** For an account that has no address yet, unless another account has this one. */
async function offerEmail(tx: Db, userId: string, email: string | null): Promise<void> {
  if (!email || (await readUser(tx, userId)).email) return;
  if (!(await lockUser(tx, email))) await updateUser(tx, userId, { email });
}

function explainNoWorkspace({ name, groupsClaim }: Provider, groups: string[]): string {
  const sent =
    groups.length > 0
      ? `none of your groups has a role in a workspace here: ${someOf(groups.slice(0, MAX_SHOWN_GROUPS), groups.length)}`
      : `sent no groups in the claim "${groupsClaim}"`;
  return `${name} signed you in, but ${sent}. Ask an admin for a group or an invitation.`;
}
