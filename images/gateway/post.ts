import { once } from 'node:events';
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import type { Network } from '../../domain/network/gateway';
import { proxyFor } from '../../domain/network/proxy';
import { requestTo } from './outbound';

/** To a provider, through the company's proxy where one applies. */
export async function post(
  url: URL,
  { headers, body, network }: { headers: OutgoingHttpHeaders; body: Buffer; network: Network },
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const route = { proxy: proxyFor(network.proxies, url), machineHost: network.machineHost };
  const request = await requestTo(url, route, { method: 'POST', headers, signal });
  // Once the reply has begun, it reports its own errors.
  request.on('error', () => undefined);
  const [reply] = (await once(request.end(body), 'response')) as [IncomingMessage];
  if (reply.statusCode === 407) {
    reply.destroy();
    throw new Error('The proxy refused the login in HTTP_PROXY');
  }
  return reply;
}
