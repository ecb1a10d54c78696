// A pass stands in for a token for a while. It is the token, sealed, so it needs no table and dies with the token.
import { createHmac } from 'node:crypto';
import Iron from '@hapi/iron';

const DAY_MS = 86_400_000;

export const PASS_LIFETIME_MS = { link: DAY_MS, cookie: 30 * DAY_MS };
type Purpose = keyof typeof PASS_LIFETIME_MS;

export function sealPass(key: Buffer, purpose: Purpose, token: string): Promise<string> {
  return Iron.seal(token, passwordFor(key, purpose), { ...Iron.defaults, ttl: PASS_LIFETIME_MS[purpose] });
}

/** The token, unless the pass is forged, expired or meant for something else. */
export async function openPass(key: Buffer, purpose: Purpose, pass: string): Promise<string | undefined> {
  return Iron.unseal(pass, passwordFor(key, purpose), Iron.defaults).then(String, () => undefined);
}

function passwordFor(key: Buffer, purpose: Purpose): string {
  return createHmac('sha256', key).update(`pass:${purpose}`).digest('hex');
}
