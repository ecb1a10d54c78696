import type { Scope } from '../../domain/common/shapes';
import { type ForgeProject, locateForge } from '../../domain/forge/location';
import type { ProjectSettings } from '../../domain/project/project';
import { connectForge } from '../../integrations/forges';
import type { Forge } from '../../integrations/forges/forge';
import type { Remote } from '../../integrations/git/remote';
import { revealSecret } from '../secrets/secrets';
import type { Services } from '../services';

export async function projectRemote(
  services: Services,
  scope: Scope,
  { repoUrl, credential }: Pick<ProjectSettings, 'repoUrl' | 'credential'>,
): Promise<Remote> {
  const remote = { url: repoUrl, home: services.settings.home };
  if (!credential) return remote;
  const { value } = await revealSecret(services, scope, credential.secret);
  return { ...remote, credential: { ...credential, value } };
}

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
