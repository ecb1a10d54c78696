// When a connection goes through a company's proxy, by the variables that curl and git read too.
import ipaddr from 'ipaddr.js';
import {
  allows,
  type Destination,
  destinationOf,
  type HostPolicy,
  LOOPBACK_HOSTS,
  permittedAddresses,
} from './hosts';
import { SIGN_IN_HOSTS } from '../agent/provider';
import { publicRegistryHosts } from '../sandbox/language';

export interface ProxySettings {
  http?: string;
  https?: string;
  /** The hosts that are reached directly. */
  direct: string[];
  /** The names that the install's admin trusts the proxy to resolve. */
  resolved: string[];
}

export interface Proxy extends Destination {
  /** Without the login. */
  origin: string;
  login?: { username: string; password: string };
}

/** How a connection is made. Without `addresses`, whoever makes it resolves the name. */
export interface Route {
  proxy?: Proxy;
  addresses?: string[];
}

export const DOCKERS_MACHINE_HOST = 'host.docker.internal';

/** Names whose DNS no user of Runtree controls. */
const WELL_KNOWN_HOSTS = [
  ...publicRegistryHosts(),
  ...Object.values(SIGN_IN_HOSTS).flat(),
  'api.telegram.org',
  'discord.com',
  'slack.com',
  '*.slack.com',
];

export const PROXY_GETS_ADDRESSES =
  "The proxy is given the address that Runtree checked, not the name. If it needs the name, the install's admin can add that to RUNTREE_PROXY_RESOLVES";

export function readProxySettings(env: Record<string, string | undefined>): ProxySettings {
  const read = (name: string): string | undefined =>
    [env[name], env[name.toUpperCase()]].find(Boolean)?.trim();
  const list = (name: string): string[] =>
    read(name)
      ?.toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  // It often names a SOCKS proxy, which is meant for other programs.
  const all = read('all_proxy')?.startsWith('http') ? read('all_proxy') : undefined;
  return {
    http: read('http_proxy') ?? all,
    https: read('https_proxy') ?? all,
    direct: list('no_proxy'),
    resolved: list('runtree_proxy_resolves'),
  };
}

/** Undefined for a direct connection. This machine is always reached directly. */
export function proxyFor(settings: ProxySettings | undefined, url: URL): Proxy | undefined {
  const scheme = url.protocol === 'https:' ? 'https' : 'http';
  const written = settings?.[scheme];
  const destination = destinationOf(url.href);
  if (!written || !destination) return undefined;
  const isDirect = isListed([...LOOPBACK_HOSTS, DOCKERS_MACHINE_HOST, ...settings.direct], destination);
  return isDirect ? undefined : parseProxy(written, `${scheme.toUpperCase()}_PROXY`);
}

/**
 * Whether the proxy may be given a name that must not lead to a private address. It resolves the name by itself,
 * so whoever controls the name could show Runtree one address and the proxy another.
 */
export function mayProxyResolve(settings: ProxySettings | undefined, destination: Destination): boolean {
  if (ipaddr.isValid(destination.host)) return false;
  return allows(WELL_KNOWN_HOSTS, destination) || isListed(settings?.resolved ?? [], destination);
}

/** The way from a sandbox to a destination, or else the rule that is missing. */
export async function permittedRoute(
  policy: HostPolicy,
  settings: ProxySettings | undefined,
  proxy: Proxy | undefined,
  destination: Destination,
  resolve: (host: string) => Promise<string[]>,
): Promise<Route | { missingRule: string }> {
  const isByName =
    allows(policy.trustedHosts, destination) ||
    (allows(policy.hosts, destination) && mayProxyResolve(settings, destination));
  if (proxy && isByName) return { proxy };
  const permitted = await permittedAddresses(policy, destination, resolve);
  return 'missingRule' in permitted ? permitted : { proxy, addresses: permitted };
}

export function authorityOf({ host, port }: Destination): string {
  return `${host.includes(':') ? `[${host}]` : host}:${port}`;
}

export function proxyHeaders({ login }: Proxy): Record<string, string> {
  if (!login) return {};
  const encoded = Buffer.from(`${login.username}:${login.password}`).toString('base64');
  return { 'proxy-authorization': `Basic ${encoded}` };
}

/** The error never quotes the value, which may hold a password. */
function parseProxy(written: string, variable: string): Proxy {
  const href = written.includes('://') ? written : `http://${written}`;
  const destination = destinationOf(href);
  if (!destination || !/^https?:/i.test(href) || /%(?![\da-f]{2})/i.test(href)) {
    throw new Error(
      `${variable} must be a URL such as http://user:password@proxy.example.com:3128, with its password percent-encoded`,
    );
  }
  const { origin, username, password } = new URL(href);
  const login = { username: decodeURIComponent(username), password: decodeURIComponent(password) };
  return { ...destination, origin, ...(username && { login }) };
}

/** As NO_PROXY is read: `*`, a name with all below it, an address or a range. A name or address may have a port. */
function isListed(entries: string[], { host, port }: Destination): boolean {
  const address = ipaddr.isValid(host) ? ipaddr.process(host) : undefined;
  return entries.some((entry) => {
    if (entry === '*') return true;
    if (ipaddr.isValidCIDR(entry)) {
      const range = ipaddr.parseCIDR(entry);
      return address?.kind() === range[0].kind() && address.match(range);
    }
    const [, name = entry, only] = /^([^:]+|\[.+\])(?::(\d+))?$/.exec(entry) ?? [];
    const listed = name.replace(/^\*?\.|^\[|\]$|\.$/g, '');
    if (only && Number(only) !== port) return false;
    return host === listed || (!address && host.endsWith(`.${listed}`));
  });
}
