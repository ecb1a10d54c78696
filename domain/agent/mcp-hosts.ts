import { destinationOf, opensPrivateAddresses, ruleFor } from '../network/hosts';
import type { FrozenProfile } from './profile';

/** The hosts that a profile opens to its sandboxes. A private address must be among the project's allowed hosts. */
export function mcpHostsOf(profile: Pick<FrozenProfile, 'mcpServers'> | null | undefined): string[] {
  return Object.values(profile?.mcpServers ?? {})
    .flatMap((server) => ('url' in server ? (destinationOf(server.url) ?? []) : []))
    .map(ruleFor)
    .filter((rule) => !opensPrivateAddresses(rule));
}
