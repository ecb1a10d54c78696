import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createWriteStream } from 'node:fs';
import { type ClientRequest, type IncomingMessage, request } from 'node:http';
import { createServer, isIPv6, type Socket } from 'node:net';
import { json, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { awakeMs } from '../../domain/common/awake-time';
import type { ModelStatus } from '../../domain/network/gateway';
import type { Destination } from '../../domain/network/hosts';
import { joinConnections } from '../../domain/network/join-connections';
import { GATEWAY_PORT, GATEWAY_SOCKET, RUN_ROUTES, SETUP_ROUTES } from '../layout';
import { modelCallGate } from './model-calls';

/** Docker waits up to a minute before it restarts a gateway that has crashed several times, and a busy machine adds to that. */
const MAX_DOWN_MS = 120_000;
const RETRY_MS = 100;

export class GatewayDown extends Error {}

/** Emits whenever a program sends data out of the sandbox, before any answer can arrive. */
export const traffic = new EventEmitter<{ sent: [] }>();

/** True for the first runner that asks, and never again. */
export async function claimRun(token: string): Promise<boolean> {
  // The claimant's name lets it ask again if the answer is lost.
  const headers = { 'x-claimant': randomUUID() };
  const response = await retryWhileDown(() => answerTo(ask(token, RUN_ROUTES.claim, headers).end()));
  return response.resume().statusCode === 204;
}

export async function listSetups(token: string): Promise<string[]> {
  return (await read<string[]>(token, SETUP_ROUTES.list)) ?? [];
}

export async function fetchSetup(token: string, key: string, file: string): Promise<void> {
  const response = await answerTo(ask(token, SETUP_ROUTES.fetch, { 'x-key': key }).end());
  await pipeline(response, createWriteStream(file));
}

export async function offerSetup(token: string, archive: AsyncIterable<Buffer>): Promise<void> {
  const asked = ask(token, SETUP_ROUTES.keep);
  const [, response] = await Promise.all([pipeline(archive, asked), answerTo(asked)]);
  const refusal = await text(response);
  if (response.statusCode !== 204) throw new Error(refusal);
}

export async function sealSetup(token: string): Promise<void> {
  if (!(await read<boolean>(token, SETUP_ROUTES.seal))) {
    throw new Error('The gateway did not close the setup cache');
  }
}

export async function readModelStatus(token: string): Promise<ModelStatus> {
  return (await read<ModelStatus>(token, RUN_ROUTES.modelStatus)) ?? { halted: true, modelCalled: false };
}

/** Programs want a URL, and the sandbox has no network: a loopback port leads to the gateway's socket. */
export async function forwardGateway(token: string): Promise<void> {
  const link = (): Promise<Socket> => retryWhileDown(() => openLink(token));
  await forward({ host: '127.0.0.1', port: GATEWAY_PORT }, link);

  // Programs bypass the proxy for loopback addresses, so each allowed one gets a forwarder on its own port.
  for (const destination of (await read<Destination[]>(token, RUN_ROUTES.loopback)) ?? []) {
    // Fails if one of the run's services has that port, and the service then keeps it.
    await forward(destination, async () => openTunnel(await link(), destination)).catch(() => undefined);
  }
}

/** Undefined once the gateway no longer knows the run. */
async function read<Answer>(token: string, route: string): Promise<Answer | undefined> {
  return retryWhileDown(async () => {
    const response = await answerTo(ask(token, route).end());
    const answer = (await json(response)) as Answer;
    return response.statusCode === 200 ? answer : undefined;
  });
}

async function forward({ host, port }: Destination, open: () => Promise<Socket>): Promise<void> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (program) => {
    program.on('error', () => program.destroy());
    open().then(
      (gateway) => {
        joinConnections(program, gateway, modelCallGate(gateway));
        program.on('data', () => traffic.emit('sent'));
      },
      () => program.destroy(),
    );
  });
  await once(server.listen(port, host === 'localhost' ? '127.0.0.1' : host), 'listening');
}

async function openTunnel(link: Socket, { host, port }: Destination): Promise<Socket> {
  const path = `${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const asked = request({ createConnection: () => link, method: 'CONNECT', path }).end();
  const [{ statusCode }, , head] = (await once(asked, 'connect')) as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    link.destroy();
    throw new Error(`The gateway did not connect to ${path}`);
  }
  link.unshift(head);
  return link;
}

async function openLink(token: string): Promise<Socket> {
  const asked = ask(token, '/', { connection: 'upgrade', upgrade: 'runtree' }).end();
  const [, socket] = (await once(asked, 'upgrade')) as [IncomingMessage, Socket];
  return socket;
}

function ask(token: string, path: string, more: Record<string, string> = {}): ClientRequest {
  const headers = { authorization: `Bearer ${token}`, ...more };
  return request({ socketPath: GATEWAY_SOCKET, method: 'POST', path, headers, agent: false });
}

async function answerTo(asked: ClientRequest): Promise<IncomingMessage> {
  const [response] = (await once(asked, 'response')) as [IncomingMessage];
  return response;
}

async function retryWhileDown<Result>(attempt: () => Promise<Result>): Promise<Result> {
  const deadline = awakeMs() + MAX_DOWN_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (cause) {
      if (awakeMs() > deadline) {
        throw new GatewayDown(`The gateway did not answer for ${MAX_DOWN_MS / 1000} s`, { cause });
      }
      await delay(RETRY_MS);
    }
  }
}
