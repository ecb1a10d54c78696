// The gateway's own connections: direct, or through a company's proxy.
import { once } from 'node:events';
import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import net, { isIP, type Socket } from 'node:net';
import tls from 'node:tls';
import { AwakeTimer } from '../../domain/common/awake-time';
import { type Destination, destinationOf, LOOPBACK_HOSTS } from '../../domain/network/hosts';
import { authorityOf, type Proxy, proxyHeaders, type Route } from '../../domain/network/proxy';

const CONNECT_TIMEOUT_MS = 30_000;

export interface OutboundRoute extends Route {
  /** The host to connect to in place of a loopback address. */
  machineHost?: string;
}

interface Request {
  method?: string;
  headers: OutgoingHttpHeaders;
  signal?: AbortSignal;
}

export async function requestTo(
  url: URL,
  route: OutboundRoute,
  { headers, ...options }: Request,
): Promise<ClientRequest> {
  const { proxy, addresses } = route;
  const destination = destinationOf(url.href) as Destination;
  const { host } = destination;
  const isSecure = url.protocol === 'https:';
  const request = { ...options, path: url.pathname + url.search, headers: { ...headers, host: url.host } };

  // Node.js keeps these connections open for the next call.
  if (!proxy && !addresses) {
    return (isSecure ? https : http).request({ ...request, ...reachable(destination, route) });
  }
  // Proxies commonly tunnel only to port 443, and take plain HTTP as a request for the whole URL.
  // But they resolve that URL's name, so a checked name needs a tunnel all the same.
  if (proxy && !isSecure && (!addresses || isIP(host))) {
    return askProxy(proxy, route, { ...request, path: url.origin + request.path });
  }
  const socket = await connectTo(destination, route);
  const connection = isSecure ? tls.connect({ socket, host, servername: isIP(host) ? '' : host }) : socket;
  return http.request({ ...request, createConnection: () => connection });
}

/** Connects to one of the route's checked addresses, if it has any, so that the name is not resolved again. */
export async function connectTo(destination: Destination, route: OutboundRoute): Promise<Socket> {
  const { proxy, addresses = [] } = route;
  if (proxy) {
    const host = addresses.find((address) => isIP(address) === 4) ?? addresses[0] ?? destination.host;
    return tunnelThrough(proxy, route, authorityOf({ ...destination, host }));
  }

  const target = reachable(destination, route);
  const checked = addresses.map((address) => ({ address, family: isIP(address) }));
  const socket = net.connect({
    ...target,
    autoSelectFamily: true,
    lookup:
      target === destination
        ? (_host, _options, answer) => process.nextTick(answer, null, checked)
        : undefined,
    noDelay: true,
  });
  await connected(socket);
  return socket;
}

async function tunnelThrough(proxy: Proxy, route: OutboundRoute, authority: string): Promise<Socket> {
  const request = askProxy(proxy, route, {
    method: 'CONNECT',
    path: authority,
    headers: { host: authority },
  });
  const [{ statusCode }, socket, head] = (await connected(request.end())) as [
    IncomingMessage,
    Socket,
    Buffer,
  ];
  socket.on('error', () => socket.destroy());
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`The proxy ${authorityOf(proxy)} answered ${String(statusCode)} for ${authority}`);
  }
  socket.unshift(head);
  return socket;
}

function askProxy(proxy: Proxy, route: OutboundRoute, request: Request & { path: string }): ClientRequest {
  const { host, port } = reachable(proxy, route);
  return (proxy.origin.startsWith('https:') ? https : http).request({
    ...request,
    host,
    port,
    // Else Node.js expects a certificate for the name in the Host header.
    servername: isIP(proxy.host) ? '' : proxy.host,
    headers: { ...request.headers, ...proxyHeaders(proxy) },
    agent: false,
  });
}

function reachable(destination: Destination, { machineHost }: OutboundRoute): Destination {
  const { host, port } = destination;
  return machineHost && LOOPBACK_HOSTS.includes(host) ? { host: machineHost, port } : destination;
}

async function connected(opening: Socket | ClientRequest): Promise<unknown[]> {
  opening.on('error', () => opening.destroy());
  const overdue = new AwakeTimer(CONNECT_TIMEOUT_MS, () =>
    opening.destroy(new Error('No connection came in time')),
  );
  return once(opening, 'connect').finally(() => overdue.clear());
}
