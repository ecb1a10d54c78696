// The sandboxes' only way out. It needs nothing but its own volume, so it works while the rest is down.
import { rmSync, statSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { loopbackDestinations } from '../../domain/network/hosts';
import { GATEWAY_SOCKET, RUN_ROUTES, SETUP_ROUTES } from '../layout';
import { stateOf, dropEndedStates, countOpenCalls } from './run-state';
import { claim, findGrant, forgetEndedRuns } from './grants';
import { serveLink } from './link';
import { refuse, UNKNOWN_TOKEN } from './refuse';
import { forgetSetups, serveSetups } from './setups';

const TIDY_EVERY_MS = 60_000;
const REPLACED_EVERY_MS = 5000;

function tokenOf({ headers }: IncomingMessage): string {
  return headers.authorization?.replace(/^Bearer /, '') ?? '';
}

function serveRunner(request: IncomingMessage, response: ServerResponse): void {
  const run = findGrant(tokenOf(request));
  if (!run) return refuse(response, 401, UNKNOWN_TOKEN);

  if (request.url === RUN_ROUTES.claim) {
    response.writeHead(claim(run.runId, String(request.headers['x-claimant'])) ? 204 : 409).end();
  } else if (request.url === RUN_ROUTES.modelStatus) {
    response.end(JSON.stringify(stateOf(run.runId).modelStatus()));
  } else if (request.url === RUN_ROUTES.loopback) {
    response.end(JSON.stringify(loopbackDestinations(run.grant.hosts)));
  } else if (Object.values(SETUP_ROUTES).includes(request.url ?? '')) {
    serveSetups(run, request, response);
  } else {
    refuse(response, 404, 'The gateway has no such route.');
  }
}

function tidy(): void {
  dropEndedStates();
  forgetEndedRuns();
  forgetSetups().catch(console.error);
}

/** After its own crash Docker can lose track of a gateway that runs. The worker then starts another, which takes the socket. */
function endOnceReplaced(): void {
  const socket = (): number | undefined => statSync(GATEWAY_SOCKET, { throwIfNoEntry: false })?.ino;
  const own = socket();
  setInterval(() => socket() === own || process.exit(), REPLACED_EVERY_MS);
}

/** A runner whose connection drops asks again. Without an answer it would wait for minutes. */
function serveOrDrop(request: IncomingMessage, response: ServerResponse): void {
  try {
    serveRunner(request, response);
  } catch (error) {
    console.error(error);
    response.destroy();
  }
}

const server = createServer(serveOrDrop).on('upgrade', (request: IncomingMessage, socket: Duplex) => {
  socket.on('error', () => socket.destroy());
  socket.write('HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: runtree\r\n\r\n');
  serveLink(socket, tokenOf(request));
});

// One run's odd request must not cut the calls of all the others.
process.on('uncaughtException', console.error);

rmSync(GATEWAY_SOCKET, { force: true });
server.listen(GATEWAY_SOCKET, endOnceReplaced);
tidy();
setInterval(tidy, TIDY_EVERY_MS);
countOpenCalls();
