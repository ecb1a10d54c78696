// The HTTP connections of all channels and collectors, and the error for a message that was not sent.
import { lookup } from 'node:dns/promises';
import { Agent, buildConnector, type Dispatcher, fetch, type RequestInit, type Response } from 'undici';
import type { ChannelKind, Connection } from '../../domain/channel/kinds';
import type { SendFailure } from '../../domain/channel/notification';
import { PRIVATE_ADDRESS } from '../../domain/channel/reach';
import { type Destination, destinationOf, isPrivateAddress } from '../../domain/network/hosts';
import { mayProxyResolve, PROXY_GETS_ADDRESSES, proxyFor } from '../../domain/network/proxy';
import { MB } from '../../domain/common/text';
import { type Certificates, PROXY_SETTINGS, rootCauseOf, throughProxy } from '../proxy';

export const SEND_TIMEOUT_MS = 15_000;

/** A channel's service, with what it takes to connect to it. */
export type Endpoint<Kind extends ChannelKind = ChannelKind> = Connection<Kind> & {
  mayReachPrivate: boolean;
};

/** `tls` counts only for one that may reach private addresses. */
interface Reach {
  mayReachPrivate: boolean;
  tls?: Certificates;
}

export class SendError extends Error {
  constructor(
    message: string,
    readonly failure: SendFailure = {},
  ) {
    super(message);
  }
}

/** Callers connect to the address that was checked, since DNS could give a private one the next time. */
export async function publicAddress(host: string): Promise<string> {
  const { address } = await lookup(host, { order: 'ipv4first' });
  if (isPrivateAddress(address)) throw new SendError(`${host} ${PRIVATE_ADDRESS}`);
  return address;
}

const LIMITS = { maxResponseSize: 4 * MB };
const connect = buildConnector({});
const anywhere = new Map<string, Agent>();
const publicOnly = new Agent({
  ...LIMITS,
  connect: (options, done) =>
    void publicAddress(options.hostname).then(
      (hostname) => connect({ ...options, hostname }, done),
      (error: unknown) => done(error as Error, null),
    ),
});

export type Fetch = (
  url: string,
  init: Pick<RequestInit, 'method' | 'headers' | 'body'>,
) => Promise<Response>;

/** Follows no redirect, since that would take credentials and messages to an address that nobody chose. */
export function fetchFor(endpoint: Reach, signal = AbortSignal.timeout(SEND_TIMEOUT_MS)): Fetch {
  return async (url, { method, headers, body }) => {
    const { dispatcher, advice } = await routeTo(new URL(url), endpoint);
    return fetch(url, { method, headers, body, signal, dispatcher, redirect: 'manual' }).catch(
      (error: unknown) => {
        throw sendError(error, advice);
      },
    );
  };
}

export async function routeTo(
  url: URL,
  { mayReachPrivate, tls }: Reach,
): Promise<{ dispatcher: Dispatcher; advice?: string }> {
  const proxy = proxyFor(PROXY_SETTINGS, url);
  if (!proxy) return { dispatcher: mayReachPrivate ? toAnywhere(tls) : publicOnly };

  const destination = destinationOf(url.href) as Destination;
  if (mayReachPrivate || mayProxyResolve(PROXY_SETTINGS, destination)) {
    return { dispatcher: throughProxy(proxy, { ...LIMITS, tls }) };
  }
  const address = await publicAddress(destination.host).catch((error: unknown) => {
    throw error instanceof SendError ? error : sendError(error, PROXY_GETS_ADDRESSES);
  });
  if (address === destination.host) return { dispatcher: throughProxy(proxy, LIMITS) };
  return { dispatcher: throughProxy(proxy, { ...LIMITS, address }), advice: PROXY_GETS_ADDRESSES };
}

function toAnywhere(tls: Certificates = {}): Agent {
  const key = JSON.stringify(tls);
  const agent = anywhere.get(key) ?? new Agent({ ...LIMITS, connect: tls });
  anywhere.set(key, agent);
  return agent;
}

function sendError(error: unknown, advice?: string): SendError {
  const { name, message, code } = rootCauseOf(error) as NodeJS.ErrnoException;
  const cause = name === 'TimeoutError' ? 'No answer came in time' : message || (code ?? name);
  return new SendError(advice ? `${cause}. ${advice}` : cause);
}
