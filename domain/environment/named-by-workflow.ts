import { mcpHostsOf } from '../agent/mcp-hosts';
import type { Profile } from '../agent/profile';
import type { WorkflowSpec } from '../run/spec';
import { secretsWantedBy } from '../secret/wanted';
import { linkedNodes } from '../workflow/definition';
import type { Consent } from './consent';

/**
 * With the profiles that it names and the saved workflows that it uses, since their secrets and hosts would reach sandboxes
 * that run its code. The project's own services are an admin's word already.
 */
export function namedByWorkflow(spec: WorkflowSpec, profiles: Profile[]): Consent {
  const nodes = linkedNodes([spec.node]);
  const named = profiles.filter(({ name }) =>
    nodes.some((node) => node.kind === 'agent' && node.profile === name),
  );
  const services = nodes.flatMap((node) => ('services' in node ? Object.values(node.services ?? {}) : []));
  return {
    secrets: secretsWantedBy({ ...spec, services: {} }, profiles).map(({ secret }) => secret),
    hosts: named.flatMap(mcpHostsOf),
    images: services.map(({ image }) => image),
  };
}
