// Plain requests and TLS tunnels to a run's allowed hosts.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import {
  type IncomingHttpHeaders,
  type IncomingMessage,
  request as send,
  type ServerResponse,
} from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { pipeline as piped } from 'node:stream/promises';
import { awakeTimeout } from '../../domain/awake-time';
import {
  type Destination,
  destinationOf,
  opensPrivateAddresses,
  permittedAddresses,
  ruleFor,
} from '../../domain/hosts';
import { accountOf } from './account';
import type { GrantedRun } from './grants';

const OF_ONE_HOP = /^(connection|keep-alive|te|upgrade|transfer-encoding|proxy-.*)$/;
const CONNECT_TIMEOUT_MS = 30_000;
/** Anything else is no host, and must not end up in the command that a refusal suggests. */
const PLAIN_HOST = /^[a-z\d_:][\w.:-]{0,252}$/;

export async function proxyRequest(
  run: GrantedRun,
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const socket = await open(run, url.protocol === 'http:' ? destinationOf(url.href) : undefined);
  if (typeof socket === 'string') return void response.writeHead(403).end(socket);

  response.once('close', () => socket.destroy());
  const upstream = send({
    createConnection: () => socket,
    method: request.method,
    path: url.pathname + url.search,
    headers: {
      ...endToEnd(request.headers),
      host: url.host,
      // Unless told, Node.js sends the body of a GET or DELETE with nothing to mark its end.
      ...(request.headers['transfer-encoding'] && { 'transfer-encoding': 'chunked' }),
    },
  });
  request.pipe(upstream).on('error', () => response.headersSent && response.destroy());
  const [reply] = (await once(upstream, 'response')) as [IncomingMessage];
  await piped(reply, response.writeHead(reply.statusCode ?? 502, endToEnd(reply.headers)));
}

export async function tunnel(
  run: GrantedRun,
  authority: string,
  client: Duplex,
  head: Buffer,
): Promise<void> {
  const socket = await open(run, destinationOf(`https://${authority}`));
  if (typeof socket === 'string') return void client.end(`HTTP/1.1 403 Forbidden\r\n\r\n${socket}`);

  client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
  socket.write(head);
  pipeline(client, socket, client, () => socket.destroy());
}

/** A connection to the very addresses that were checked, or the reason why there is none. */
async function open(run: GrantedRun, destination: Destination | undefined): Promise<Socket | string> {
  if (!destination || !PLAIN_HOST.test(destination.host)) {
    return 'Runtree passes on only HTTP and HTTPS, to a named host.';
  }
  const permitted = await permittedAddresses(run.grant, destination, resolve);
  if ('missingRule' in permitted) return noteRefusal(run, destination, permitted.missingRule);

  const addresses = permitted.map((address) => ({ address, family: isIP(address) }));
  const socket = connect({
    ...destination,
    autoSelectFamily: true,
    lookup: (_host, _options, answer) => process.nextTick(answer, null, addresses),
    noDelay: true,
  });
  socket.on('error', () => socket.destroy());
  await once(socket, 'connect', { signal: awakeTimeout(CONNECT_TIMEOUT_MS) }).catch((error: unknown) => {
    socket.destroy();
    throw error;
  });
  return socket;
}

async function resolve(host: string): Promise<string[]> {
  return (await lookup(host, { all: true })).map(({ address }) => address);
}

function noteRefusal({ runId, grant }: GrantedRun, destination: Destination, rule: string): string {
  const why = opensPrivateAddresses(rule)
    ? "Its address is private, so only the install's admin can allow it"
    : 'To allow it';
  const text = `The sandbox was refused a connection to ${ruleFor(destination)}. ${why}: runtree projects edit ${grant.projectId} --allow-host '${rule}'`;
  accountOf(runId).note({ kind: 'refused', rule, text });
  return text;
}

function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !OF_ONE_HOP.test(name)));
}
