// What a sign-on must remember between its steps. The browser carries it, so any API can take the next step, and a
// stranger who begins many sign-ons stores nothing.
import { MINUTE_MS } from '../../domain/common/duration';
import { unauthenticated } from '../../domain/common/refusal';
import type { Person } from '../../domain/sign-on/claims';
import type { SignOnStart } from '../../domain/sign-on/sign-on';
import type { Checks } from '../../integrations/openid';
import { seal, unseal } from '../../store/sealing';
import type { Services } from '../services';

export const SIGN_ON_MS = 15 * MINUTE_MS;

/** With a `sessionId`, that session's user wants to link their account. */
export type Purpose = SignOnStart & { sessionId?: string };

interface States {
  atProvider: { checks: Checks; purpose: Purpose };
  askedForAccount: { person: Person; purpose: Purpose; email: string };
}

export function sealState<Step extends keyof States>(
  { secretsKey }: Services,
  step: Step,
  state: States[Step],
): string {
  const value = Buffer.from(JSON.stringify({ state, until: Date.now() + SIGN_ON_MS }));
  return seal(secretsKey, ['sign-on', step], value).toString('base64url');
}

export function unsealState<Step extends keyof States>(
  { secretsKey }: Services,
  step: Step,
  sealed = '',
): States[Step] {
  const text = unseal(secretsKey, ['sign-on', step], Buffer.from(sealed, 'base64url'))?.toString();
  const opened = text && (JSON.parse(text) as { state: States[Step]; until: number });
  if (opened && opened.until > Date.now()) return opened.state;
  throw unauthenticated(
    'This sign-in has been used, has expired or began in another browser. Sign in again.',
  );
}
