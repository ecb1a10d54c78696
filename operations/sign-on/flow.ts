// Sends a browser to the provider, and takes it back.
import { MINUTE_MS } from '../../domain/common/duration';
import { conflict, invalid } from '../../domain/common/refusal';
import {
  type Caller,
  type NewSession,
  requireAccount,
  TooManyAttempts,
  type Visitor,
} from '../../domain/people/session';
import type { AccountQuestion } from '../../domain/sign-on/sign-on';
import { OpenIdProvider, ProviderFault } from '../../integrations/openid';
import { countAttempt } from '../../store/password-attempts';
import { readUser } from '../../store/users';
import { checkPassword } from '../people/check-password';
import { readInvitation } from '../people/invitations';
import { startSession } from '../people/sign-in';
import type { Services } from '../services';
import { byProvider, findSimilarAccount, readLinkTicket } from './arrive';
import { clientOf, readProvider } from './provider';
import { type Purpose, sealState, unsealState } from './sealed-state';

/** Each of them makes Runtree call the provider. A whole office may share one address. */
const MAX_STEPS_A_MINUTE = 120;

export interface Departure {
  url: string;
  state: string;
  /** Only the browser that brings this back can finish the sign-on. */
  sealed: string;
}

export async function beginSignOn(
  services: Services,
  visitor: Visitor,
  purpose: Purpose,
): Promise<Departure> {
  await limitSteps(services, visitor);
  if (purpose.invitation !== undefined) await readInvitation(services.db, purpose.invitation);
  if (purpose.link !== undefined) await readLinkTicket(services.db, purpose.link);
  const { url, checks } = await atProvider(services, (provider) => provider.begin());
  return { url, state: checks.state, sealed: sealState(services, 'atProvider', { checks, purpose }) };
}

/** It takes the password, as a change of password does, or a stolen session could be kept for good. */
export async function beginLinking(
  services: Services,
  caller: Caller & Visitor,
  password = '',
): Promise<Departure> {
  requireAccount(caller);
  if (!caller.sessionId) throw conflict('An account is linked in a browser. Sign in there.');
  const { issuer, name, allowsPasswords } = await readProvider(services.db);
  const { email, passwordHash, ...user } = await readUser(services.db, caller.userId);
  if (user.issuer === issuer) throw conflict(`Your account is linked to ${name} already.`);
  const needsPassword = allowsPasswords && email && passwordHash;
  if (needsPassword && !(await checkPassword(services, caller, { email, passwordHash }, password))) {
    throw invalid('password', 'is wrong');
  }
  return beginSignOn(services, caller, { sessionId: caller.sessionId });
}

export async function finishSignOn(
  services: Services,
  visitor: Visitor,
  query: string,
  sealed: string | undefined,
): Promise<NewSession | AccountQuestion> {
  await limitSteps(services, visitor);
  const { checks, purpose } = unsealState(services, 'atProvider', sealed);
  const person = await atProvider(services, (provider) => provider.finish(query, checks));
  const email = await findSimilarAccount(services.db, person, purpose);
  if (email) return { email, signOn: sealState(services, 'askedForAccount', { person, purpose, email }) };
  return startSession(services, visitor, byProvider(person, purpose));
}

async function atProvider<Result>(
  services: Services,
  ask: (provider: OpenIdProvider) => Promise<Result>,
): Promise<Result> {
  const client = clientOf(services, await readProvider(services.db));
  return OpenIdProvider.discover(client)
    .then(ask)
    .catch((error: unknown) => {
      if (error instanceof ProviderFault) services.log.warn({ reason: error.reason }, 'A sign-on failed');
      throw error;
    });
}

async function limitSteps({ db }: Services, { address }: Visitor): Promise<void> {
  const { count } = await countAttempt(db, `sign-on:${address}`, MINUTE_MS);
  if (count > MAX_STEPS_A_MINUTE) throw new TooManyAttempts(60, 'sign-ins from your address');
}
