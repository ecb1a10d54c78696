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

export interface Way extends Route {
  /** Stands in for loopback. */
  machineHost?: string;
}

interface Request {
  method?: string;
  headers: OutgoingHttpHeaders;
  signal?: AbortSignal;
}

export async function requestTo(
  url: URL,
  way: Way,
  { headers, ...options }: Request,
): Promise<ClientRequest> {
  const { proxy, addresses } = way;
  const destination = destinationOf(url.href) as Destination;
  const { host } = destination;
  const isSecure = url.protocol === 'https:';
  const request = { ...options, path: url.pathname + url.search, headers: { ...headers, host: url.host } };

  // Node.js keeps these connections open for the next call.
  if (!proxy && !addresses) {
    return (isSecure ? https : http).request({ ...request, ...reachable(destination, way) });
  }
  // Proxies commonly tunnel only to port 443, and take plain HTTP as a request for the whole URL.
  // But they resolve that URL's name, so a checked name needs a tunnel all the same.
  if (proxy && !isSecure && (!addresses || isIP(host))) {
    return askProxy(proxy, way, { ...request, path: url.origin + request.path });
  }
  const socket = await connectTo(destination, way);
  const connection = isSecure ? tls.connect({ socket, host, servername: isIP(host) ? '' : host }) : socket;
  return http.request({ ...request, createConnection: () => connection });
}

/** It goes to one of the way's addresses, if it has any. */
export async function connectTo(destination: Destination, way: Way): Promise<Socket> {
  const { proxy, addresses = [] } = way;
  if (proxy) {
    const host = addresses.find((address) => isIP(address) === 4) ?? addresses[0] ?? destination.host;
    return tunnelThrough(proxy, way, authorityOf({ ...destination, host }));
  }

  const target = reachable(destination, way);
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

async function tunnelThrough(proxy: Proxy, way: Way, authority: string): Promise<Socket> {
  const request = askProxy(proxy, way, { method: 'CONNECT', path: authority, headers: { host: authority } });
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

function askProxy(proxy: Proxy, way: Way, request: Request & { path: string }): ClientRequest {
  const { host, port } = reachable(proxy, way);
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

function reachable(destination: Destination, { machineHost }: Way): Destination {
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
