// The provider's side of a model call.
import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import type { ModelGrant, Network } from '../../domain/network/gateway';
import { isClaudeSubscription } from '../../domain/agent/provider';
import { proxyFor } from '../../domain/network/proxy';
import { redactor } from '../../domain/secret/redaction';
import { requestTo } from './outbound';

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

/** Sends a call with the real key in place of the run's token. */
export async function send(
  grant: ModelGrant,
  { path, headers, body, network }: Call,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const url = new URL(grant.apiRoot + path);
  url.searchParams.delete('key');
  const route = { proxy: proxyFor(network.proxies, url), machineHost: network.machineHost };
  const request = await requestTo(url, route, {
    method: 'POST',
    headers: { ...forwardable(headers, grant), ...credentials(grant) },
    signal,
  });
  // Once the reply has begun, it reports its own errors.
  request.on('error', () => undefined);
  const [reply] = (await once(request.end(body), 'response')) as [IncomingMessage];
  if (reply.statusCode === 407) {
    reply.destroy();
    throw new Error('The proxy refused the login in HTTP_PROXY');
  }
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
