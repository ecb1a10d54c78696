// Which hosts a sandbox may reach. A rule is a name, `*.name`, an address or a range, with an optional port.
import ipaddr from 'ipaddr.js';
import { z } from 'zod';

export interface Destination {
  /** Lower case, and an IPv6 address without its brackets. */
  host: string;
  port: number;
}

type Range = [ipaddr.IPv4 | ipaddr.IPv6, number];
type Rule = { ports: number[] } & ({ name: string } | { range: Range });

export const LOOPBACK_HOSTS = ['127.0.0.1', '::1', 'localhost'];

const WEB_PORTS = [80, 443];
const RULE = /^(\*\.)?([^\s/:@*[\]?#\\]+|\[[\da-f:.]+\])(?:\/(\d{1,3}))?(?::([1-9]\d{0,4}))?$/i;
const NAME = /^[\w-]+(\.[\w-]+)*$/;

function parseRule(text: string): Rule | undefined {
  const [, wildcard = '', written, bits, port] = RULE.exec(text) ?? [];
  const host = written && destinationOf(`http://${written}`)?.host;
  if (!host || Number(port) > 65_535) return undefined;

  const ports = port ? [Number(port)] : WEB_PORTS;
  if (!ipaddr.isValid(host)) return bits || !NAME.test(host) ? undefined : { name: wildcard + host, ports };
  const address = ipaddr.process(host);
  const width = address.toByteArray().length * 8;
  return wildcard || Number(bits) > width ? undefined : { range: [address, Number(bits ?? width)], ports };
}

/** The URL parser normalises every unusual spelling of an address or a name. */
export function destinationOf(url: string): Destination | undefined {
  if (!URL.canParse(url)) return undefined;
  const { hostname, port, protocol } = new URL(url);
  return {
    host: hostname.replace(/^\[|\]$|\.$/g, ''),
    port: Number(port || (protocol === 'https:' ? 443 : 80)),
  };
}

/** The narrowest rule that a person would write for it. */
export function ruleFor({ host, port }: Destination): string {
  return `${host.includes(':') ? `[${host}]` : host}${WEB_PORTS.includes(port) ? '' : `:${port}`}`;
}

export const HostRule = z
  .string()
  .trim()
  .toLowerCase()
  .max(300)
  .refine(
    (text) => parseRule(text) !== undefined,
    'must be a host such as pypi.org, *.example.com, db.example.com:8443 or 10.0.0.0/24, with no scheme or path',
  );

export function allows(rules: string[], { host, port }: Destination): boolean {
  const address = ipaddr.isValid(host) ? ipaddr.process(host) : undefined;
  return rules.map(parseRule).some((rule) => {
    if (!rule?.ports.includes(port)) return false;
    if ('range' in rule) return address?.kind() === rule.range[0].kind() && address.match(rule.range);
    return rule.name.startsWith('*.') ? !address && host.endsWith(rule.name.slice(1)) : host === rule.name;
  });
}

/** Anything but the public internet: loopback, private networks, link-local, cloud metadata and the like. */
export function isPrivateAddress(address: string): boolean {
  const parsed = ipaddr.process(address);
  const isGlobal = parsed.kind() === 'ipv4' || parsed.match(ipaddr.parseCIDR('2000::/3'));
  return !isGlobal || parsed.range() !== 'unicast';
}

/** Only such rules let a sandbox reach a private address. Any range counts, since it may hold one. */
export function opensPrivateAddresses(text: string): boolean {
  const rule = parseRule(text);
  return (
    rule !== undefined &&
    'range' in rule &&
    (text.includes('/') || isPrivateAddress(rule.range[0].toString()))
  );
}

/** The allowed ports on the engine's own loopback. */
export function loopbackDestinations(rules: string[]): Destination[] {
  const ports = new Set(rules.flatMap((rule) => parseRule(rule)?.ports ?? []));
  return [...ports]
    .flatMap((port) => LOOPBACK_HOSTS.map((host) => ({ host, port })))
    .filter((destination) => allows(rules, destination));
}

export interface HostPolicy {
  hosts: string[];
  /** Those that this machine's own configuration names, whatever addresses they have. */
  trustedHosts: string[];
}

/**
 * The addresses at which a sandbox may reach a destination, or else the rule that is missing. A name that
 * is not allowed is never resolved, since a query can carry data out.
 */
export async function permittedAddresses(
  { hosts, trustedHosts }: HostPolicy,
  destination: Destination,
  resolve: (host: string) => Promise<string[]>,
): Promise<string[] | { missingRule: string }> {
  if (allows(trustedHosts, destination)) return resolve(destination.host);
  if (!allows(hosts, destination)) return { missingRule: ruleFor(destination) };

  const places = (await resolve(destination.host)).map((host) => ({ host, port: destination.port }));
  const permitted = places.filter((place) => !isPrivateAddress(place.host) || allows(hosts, place));
  return permitted.length > 0
    ? permitted.map(({ host }) => host)
    : { missingRule: ruleFor(places[0] ?? destination) };
}
