// The gateway gets Google's access tokens itself, so they are renewed while no worker runs.
import { createPrivateKey, hash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import type { CloudAccount } from '../../../domain/agent/cloud';
import { isRecord, parseJson } from '../../../domain/common/json';
import type { Network } from '../../../domain/network/gateway';
import { post } from '../post';
import type { TokenSource } from './google';

type VertexAccount = Extract<CloudAccount, { provider: 'vertex' }>;

const GOOGLES_TOKEN_URL = 'https://oauth2.googleapis.com/token';
const EXCHANGE_TIMEOUT_MS = 30_000;
/** A token's life. A key that is no longer used is not kept beyond it. */
const FORGET_AFTER_MS = 3600_000;

/** No access token was given. `status` is what a model call would have got for the same cause. */
export class NoAccessToken extends Error {
  constructor(
    readonly status: number,
    cause: string,
  ) {
    super(`No access token was given for the service account: ${cause}`);
  }
}

const sources = new Map<string, TokenSource>();

export async function accessToken(
  account: VertexAccount,
  storedKey: string,
  network: Network,
  { renew }: { renew: boolean },
): Promise<string> {
  const { tokenSource } = await import('./google.js');
  const { serviceAccount, tokenUrl = GOOGLES_TOKEN_URL } = account;
  const id = hash('sha256', JSON.stringify([serviceAccount, storedKey, tokenUrl, network]));
  let source = sources.get(id);
  if (!source) {
    source = tokenSource(serviceAccount, privateKeyIn(storedKey), (form) =>
      exchange(tokenUrl, form, network),
    );
    sources.set(id, source);
    setTimeout(() => sources.delete(id), FORGET_AFTER_MS).unref();
  }
  return source.token(renew);
}

function privateKeyIn(storedKey: string): string {
  const key = storedKey.slice(storedKey.indexOf('-----'));
  try {
    createPrivateKey(key);
  } catch {
    throw new NoAccessToken(401, 'its private key is damaged');
  }
  return key;
}

async function exchange(tokenUrl: string, form: URLSearchParams, network: Network): Promise<unknown> {
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  const request = { headers, body: Buffer.from(form.toString()), network };
  const reply = await post(new URL(tokenUrl), request, AbortSignal.timeout(EXCHANGE_TIMEOUT_MS));
  const { statusCode: status = 502 } = reply;
  const json = parseJson(await text(reply));
  const answer = isRecord(json) ? json : {};
  if (status === 200 && typeof answer.access_token === 'string') return answer;

  const reasons = [answer.error, answer.error_description].filter((part) => typeof part === 'string');
  const cause = reasons.join(': ') || `${tokenUrl} answered ${status}`;
  // Google refuses a deleted key or account with 400.
  throw new NoAccessToken(status === 429 || status >= 500 ? status : 401, cause);
}
