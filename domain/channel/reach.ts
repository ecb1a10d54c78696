// Only the install's admin may point a channel into the network that Runtree itself is in.
import ipaddr from 'ipaddr.js';
import { destinationOf, isPrivateAddress } from '../network/hosts';
import type { Connection } from './kinds';

export const PRIVATE_ADDRESS =
  "is a private address, which only the install's admin may give a channel or a collector";

/** The host that a channel connects to, and the field that names it. */
export function addressOf(connection: Connection): { field: string; host: string } {
  const hostIn = (url: string): string => destinationOf(url)?.host ?? '';
  switch (connection.kind) {
    case 'telegram':
    case 'discord':
    case 'slack_app':
      return { field: 'settings.apiUrl', host: hostIn(connection.settings.apiUrl) };
    case 'slack':
    case 'webhook':
      return { field: 'credentials.url', host: hostIn(connection.credentials.url) };
    case 'email':
      return { field: 'settings.host', host: connection.settings.host };
  }
}

/** What can be told without asking DNS. A name is judged by its addresses, at each connection. */
export function isPlainlyPrivate(host: string): boolean {
  return ipaddr.isValid(host) ? isPrivateAddress(host) : /(^|\.)localhost\.?$/i.test(host);
}
