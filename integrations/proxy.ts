// How the API and the worker reach outside services from behind a company's proxy.
import { type Dispatcher, fetch, ProxyAgent } from 'undici';
import { type Destination, destinationOf } from '../domain/network/hosts';
import { authorityOf, type Proxy, proxyFor, proxyHeaders, readProxySettings } from '../domain/network/proxy';

export const PROXY_SETTINGS = readProxySettings(process.env);

/** As PEM: the authority to trust in place of the system's, and a client's own certificate and key. */
export interface Certificates {
  ca?: string;
  cert?: string;
  key?: string;
}

const agents = new Map<string, ProxyAgent>();

/** `fetch`, through the proxy where one applies. */
export async function fetchOutside(url: URL, init: RequestInit): Promise<Response> {
  const proxy = proxyFor(PROXY_SETTINGS, url);
  if (!proxy) return globalThis.fetch(url, init);
  // The package's own fetch, since that of a later Node.js may not take the package's dispatcher.
  const response = await fetch(url, { ...(init as object), dispatcher: throughProxy(proxy) }).catch(
    (error: unknown) => {
      throw rootCauseOf(error);
    },
  );
  return new Response(response.body as ReadableStream | null, {
    status: response.status,
    headers: [...response.headers],
  });
}

/** Only the last cause of "fetch failed" says what happened, such as that the proxy refused. */
export function rootCauseOf(error: unknown): unknown {
  const { cause } = error as Error;
  return cause ? rootCauseOf(cause) : error;
}

/** With an `address`, the proxy connects to that address, and only the server sees the host name. */
export function throughProxy(
  proxy: Proxy,
  { address, maxResponseSize, tls }: { address?: string; maxResponseSize?: number; tls?: Certificates } = {},
): Dispatcher {
  // Proxies commonly tunnel only to port 443. But outside a tunnel, they replace the name in the Host header.
  const options = {
    uri: proxy.origin,
    headers: proxyHeaders(proxy),
    proxyTunnel: Boolean(address),
    maxResponseSize,
    requestTls: tls,
  };
  const key = JSON.stringify(options);
  const agent = agents.get(key) ?? new ProxyAgent(options);
  agents.set(key, agent);
  if (!address) return agent;

  return agent.compose((dispatch) => (request, handler) => {
    const { protocol, host, href } = new URL(request.origin ?? '');
    const origin = `${protocol}//${authorityOf({ ...(destinationOf(href) as Destination), host: address })}`;
    return dispatch(
      { ...request, origin, headers: { ...(request.headers as Record<string, string>), host } },
      handler,
    );
  });
}
