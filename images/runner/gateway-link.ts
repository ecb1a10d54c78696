import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { type IncomingMessage, request } from 'node:http';
import { connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { CLAIM_ROUTE, GATEWAY_PORT, GATEWAY_SOCKET } from '../layout';

/** Long enough for the gateway to be restarted or upgraded. */
const PATIENCE_MS = 30_000;
const RETRY_MS = 100;

/** True for the first runner that asks, and never again. */
export async function claimRun(token: string): Promise<boolean> {
  // The claimant's name lets it ask again if the answer is lost.
  const headers = { authorization: `Bearer ${token}`, 'x-claimant': randomUUID() };
  return patiently(async () => {
    const claim = request({
      socketPath: GATEWAY_SOCKET,
      method: 'POST',
      path: CLAIM_ROUTE,
      headers,
      agent: false,
    });
    const [response] = (await once(claim.end(), 'response')) as [IncomingMessage];
    const status = response.resume().statusCode ?? 500;
    if (status >= 500) throw new Error(`status ${status}`);
    return status === 204;
  });
}

/** Agents want a URL, and the sandbox has no network: a loopback port leads to the gateway's socket. */
export async function forwardGateway(): Promise<void> {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (agent) => {
    agent.on('error', () => agent.destroy());
    patiently(openSocket).then(
      (gateway) => pipeline(agent, gateway, agent, () => gateway.destroy()),
      () => agent.destroy(),
    );
  });
  await once(server.listen(GATEWAY_PORT, '127.0.0.1'), 'listening');
}

async function openSocket(): Promise<Socket> {
  const socket = connect(GATEWAY_SOCKET);
  await once(socket, 'connect');
  return socket;
}

async function patiently<Result>(attempt: () => Promise<Result>): Promise<Result> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (cause) {
      if (Date.now() > deadline) {
        throw new Error(`The gateway did not answer for ${PATIENCE_MS / 1000} s`, { cause });
      }
      await delay(RETRY_MS);
    }
  }
}
