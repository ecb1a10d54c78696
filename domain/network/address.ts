import ipaddr from 'ipaddr.js';

/** What limits count as one caller: an IPv4 address, or an IPv6 network of 64 bits, which one machine may hold. */
export function networkOf(text: string): string {
  // Some proxies add the caller's port, which differs with each connection.
  const bare = text.replace(/^\[(.*)\](?::\d+)?$|^([\d.]+):\d+$/, '$1$2');
  if (!ipaddr.isValid(bare)) return 'unknown';
  const address = ipaddr.process(bare);
  if (!(address instanceof ipaddr.IPv6)) return address.toString();
  return `${new ipaddr.IPv6([...address.parts.slice(0, 4), 0, 0, 0, 0]).toString()}/64`;
}
