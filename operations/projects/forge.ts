import type { Scope } from '../../domain/common/shapes';
import { type ForgeProject, locateForge } from '../../domain/forge/location';
import { connectForge } from '../../integrations/forges';
import type { Forge } from '../../integrations/forges/forge';
import { revealSecret } from '../secrets/secrets';
import type { Services } from '../services';

/** Null for a plain git remote, and for a forge to which the project has no token. */
export async function projectForge(
  services: Services,
  scope: Scope,
  project: ForgeProject,
): Promise<Forge | null> {
  const location = locateForge(project);
  if (!location) return null;
  const { value } = await revealSecret(services, scope, location.secret);
  return connectForge({ ...location, token: value });
}
