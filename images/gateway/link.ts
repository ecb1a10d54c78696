// A link is one connection from inside a sandbox. The runner opens it with the run's token, so that programs need none.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { messageOf } from '../../domain/common/text';
import { GATEWAY_URL } from '../layout';
import { findGrant, type GrantedRun } from './grants';
import { serveModelCall } from './model';
import { proxyRequest, tunnel } from './proxy';
import { refuse, UNKNOWN_TOKEN } from './refuse';

const tokens = new WeakMap<Duplex, string>();

export function serveLink(socket: Duplex, token: string): void {
  tokens.set(socket, token);
  server.emit('connection', socket);
}

/** Looked up for each request, since a link can stay open after its run's token is revoked. */
function runOn(socket: Duplex): GrantedRun | undefined {
  return findGrant(tokens.get(socket) ?? '');
}

async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const run = runOn(request.socket);
  if (!run) return refuse(response, 401, UNKNOWN_TOKEN);
  if (!URL.canParse(request.url ?? '', GATEWAY_URL)) return refuse(response, 400, 'This is no URL.');
  const url = new URL(request.url ?? '', GATEWAY_URL);
  await (url.origin === GATEWAY_URL ? serveModelCall : proxyRequest)(run, url, request, response);
}

// No timeouts: closing an idle connection can cross with the agent's next call, and a call may be held.
const server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (request, response) => {
  serve(request, response).catch((error: unknown) => {
    if (response.headersSent) response.destroy();
    else refuse(response, 502, `The gateway could not pass this on: ${messageOf(error)}`);
  });
}).on('connect', ({ url = '' }: IncomingMessage, socket: Duplex, head: Buffer) => {
  const run = runOn(socket);
  if (!run) return void socket.destroy();
  tunnel(run, url, socket, head).catch(() => socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'));
});
