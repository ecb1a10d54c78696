// The provider's side of a model call.
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { ModelGrant, Network } from '../../domain/network/gateway';
import { isClaudeSubscription } from '../../domain/agent/provider';
import { type Redact, redactor } from '../../domain/secret/redaction';
import { cloudCredentials } from './clouds/credentials';
import { CLOUD_HEADERS } from './clouds/routes';
import { post } from './post';

export interface Call {
  /** Below the API's root, with its query. */
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
  network: Network;
}

/** Headers of one hop, and those that carry a credential or would hide one by compression. */
const NOT_FORWARDED =
  /^(host|connection|keep-alive|te|upgrade|expect|transfer-encoding|content-length|proxy-.*|authorization|(x-|x-goog-)?api-key|(set-)?cookie|accept-encoding)$/;

const GOOGLE_ACCESS_TOKEN = /\bya29\.[\w.-]+/g;

/** Sends a call with the real key in place of the run's token. */
export async function send(
  grant: ModelGrant,
  { path, headers, body, network }: Call,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const { cloud, key } = grant;
  const url = new URL(grant.apiRoot + path);
  url.searchParams.delete('key');
  const agents = Object.entries(forwardable(headers, grant)).filter(
    ([name]) => !cloud || CLOUD_HEADERS.test(name),
  );
  const sendOnce = async ({ renew }: { renew: boolean }): Promise<IncomingMessage> => {
    const own = cloud
      ? await cloudCredentials(cloud, key, { url, body, network, renew })
      : credentials(grant);
    return post(url, { headers: { ...Object.fromEntries(agents), ...own }, body, network }, signal);
  };

  const reply = await sendOnce({ renew: false });
  if (reply.statusCode !== 401 || cloud?.provider !== 'vertex') return reply;
  // Google can end an access token early.
  reply.destroy();
  return sendOnce({ renew: true });
}

export function forwardable(headers: IncomingHttpHeaders, grant: ModelGrant): IncomingHttpHeaders {
  const redact = keyRedactor(grant);
  return Object.fromEntries(
    Object.entries(headers).filter(
      ([name, value]) => !NOT_FORWARDED.test(name) && redact(String(value)) === String(value),
    ),
  );
}

/** Some providers quote the key that they refuse. */
export function withoutKey(text: string, grant: ModelGrant): string {
  return keyRedactor(grant)(text);
}

function keyRedactor({ secret, key }: ModelGrant): Redact {
  const redact = redactor([{ name: secret, value: key }]);
  return (text) => redact(text).replace(GOOGLE_ACCESS_TOKEN, `[redacted:${secret}]`);
}

function credentials({ provider, key }: ModelGrant): IncomingHttpHeaders {
  if (provider === 'google') return { 'x-goog-api-key': key };
  return provider === 'anthropic' && !isClaudeSubscription(key)
    ? { 'x-api-key': key }
    : { authorization: `Bearer ${key}` };
}
