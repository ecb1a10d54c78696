// The provider's side of a model call.
import { once } from 'node:events';
import http, { type IncomingHttpHeaders, type IncomingMessage } from 'node:http';
import https from 'node:https';
import type { ModelGrant } from '../../domain/gateway';
import { isClaudeSubscription } from '../../domain/provider';
import { redactor } from '../../domain/redaction';

export interface Call {
  /** Below the API's root, with its query. */
  path: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** Headers of one hop, and those that carry a credential or would hide one by compression. */
const NOT_FORWARDED =
  /^(host|connection|keep-alive|te|upgrade|expect|transfer-encoding|content-length|proxy-.*|authorization|(x-|x-goog-)?api-key|(set-)?cookie|accept-encoding)$/;

/** Sends a call with the real key in place of the run's token. */
export async function send(
  grant: ModelGrant,
  { path, headers, body }: Call,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const url = new URL(grant.apiRoot + path);
  url.searchParams.delete('key');
  const request = (url.protocol === 'https:' ? https : http).request(url, {
    method: 'POST',
    headers: { ...forwardable(headers, grant), ...credentials(grant) },
    signal,
  });
  // Once the reply has begun, it reports its own errors.
  request.on('error', () => undefined);
  const [reply] = (await once(request.end(body), 'response')) as [IncomingMessage];
  return reply;
}

export function forwardable(headers: IncomingHttpHeaders, grant: ModelGrant): IncomingHttpHeaders {
  return Object.fromEntries(
    Object.entries(headers).filter(
      ([name, value]) => !NOT_FORWARDED.test(name) && withoutKey(String(value), grant) === String(value),
    ),
  );
}

/** Some providers quote the key that they refuse. */
export function withoutKey(text: string, { secret, key }: ModelGrant): string {
  return redactor([{ name: secret, value: key }])(text);
}

function credentials({ provider, key }: ModelGrant): IncomingHttpHeaders {
  if (provider === 'google') return { 'x-goog-api-key': key };
  return provider === 'anthropic' && !isClaudeSubscription(key)
    ? { 'x-api-key': key }
    : { authorization: `Bearer ${key}` };
}
