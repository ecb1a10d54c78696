// Plain requests and TLS tunnels to a run's allowed hosts.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { type Destination, destinationOf, opensPrivateAddresses, ruleFor } from '../../domain/network/hosts';
import { joinConnections } from '../../domain/network/join-connections';
import { mayProxyResolve, permittedRoute, PROXY_GETS_ADDRESSES, proxyFor } from '../../domain/network/proxy';
import { messageOf } from '../../domain/common/text';
import { stateOf } from './run-state';
import type { GrantedRun } from './grants';
import { connectTo, type OutboundRoute, requestTo } from './outbound';

/** With `max-forwards`, a TRACE would have a company's proxy echo the gateway's login. */
const HOP_BY_HOP = /^(connection|keep-alive|te|upgrade|transfer-encoding|max-forwards|proxy-.*)$/;
/** Anything else is no host, and must not end up in the command that a refusal suggests. */
const PLAIN_HOST = /^[a-z\d_:][\w.:-]{0,252}$/;

export async function proxyRequest(
  run: GrantedRun,
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const headers = {
    ...endToEnd(request.headers),
    // Unless told, Node.js sends the body of a GET or DELETE with nothing to mark its end.
    ...(request.headers['transfer-encoding'] && { 'transfer-encoding': 'chunked' }),
  };
  const upstream = await open(run, url.protocol === 'http:' ? url.href : '', (_destination, route) =>
    requestTo(url, route, { method: request.method, headers }),
  );
  if (typeof upstream === 'string') return void response.writeHead(403).end(upstream);

  response.once('close', () => upstream.destroy());
  request.pipe(upstream).on('error', () => response.headersSent && response.destroy());
  const [reply] = (await once(upstream, 'response')) as [IncomingMessage];
  await pipeline(reply, response.writeHead(reply.statusCode ?? 502, endToEnd(reply.headers)));
}

export async function tunnel(
  run: GrantedRun,
  authority: string,
  client: Duplex,
  head: Buffer,
): Promise<void> {
  const socket = await open(run, `https://${authority}`, connectTo);
  if (typeof socket === 'string') return void client.end(`HTTP/1.1 403 Forbidden\r\n\r\n${socket}`);

  client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
  socket.write(head);
  joinConnections(client, socket);
}

/** Connects by exactly the route that was checked, or returns the reason why none is allowed. */
async function open<Connection>(
  run: GrantedRun,
  url: string,
  connect: (destination: Destination, route: OutboundRoute) => Promise<Connection>,
): Promise<Connection | string> {
  const destination = destinationOf(url);
  if (!destination || !PLAIN_HOST.test(destination.host)) {
    return 'Runtree passes on only HTTP and HTTPS, to a named host.';
  }
  const { proxies, machineHost } = run.grant.network ?? {};
  const proxy = proxyFor(proxies, new URL(url));
  try {
    const route = await permittedRoute(run.grant, proxies, proxy, destination, resolve);
    if ('missingRule' in route) return noteRefusal(run, destination, route.missingRule);
    return await connect(destination, { ...route, machineHost });
  } catch (error) {
    if (proxy) noteProxyFailure(run, destination, error);
    throw error;
  }
}

async function resolve(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

function noteRefusal({ runId }: GrantedRun, destination: Destination, rule: string): string {
  const advice = opensPrivateAddresses(rule)
    ? "Its address is private, so only the install's admin can add"
    : 'To allow it, add';
  const text = `The sandbox was refused a connection to ${ruleFor(destination)}. ${advice} ${rule} to the project's allowed hosts.`;
  stateOf(runId).note({ kind: 'refused', rule, text });
  return text;
}

/** Noted in the run's log, since most programs would report only a 502. */
function noteProxyFailure({ runId, grant }: GrantedRun, destination: Destination, error: unknown): void {
  const hadName = isIP(destination.host) || mayProxyResolve(grant.network?.proxies, destination);
  const text = `The sandbox could not reach ${ruleFor(destination)} through the proxy (${messageOf(error)}).`;
  stateOf(runId).note({ kind: 'refused', text: hadName ? text : `${text} ${PROXY_GETS_ADDRESSES}.` });
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}
