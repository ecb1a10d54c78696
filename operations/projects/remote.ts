import { type ForgeProject, locateForge } from '../../domain/forge/location';
import type { ProjectSettings } from '../../domain/project/project';
import type { ProjectScope } from '../../domain/secret/limits';
import { connectForge } from '../../integrations/forges';
import type { Forge } from '../../integrations/forges/forge';
import type { Remote } from '../../integrations/git/remote';
import { appCredential, appForgeAccess } from '../github-apps/access';
import { revealGitSecret } from '../secrets/reveal';
import type { Services } from '../services';

export async function projectRemote(
  services: Services,
  scope: ProjectScope,
  { repoUrl, credential }: Pick<ProjectSettings, 'repoUrl' | 'credential'>,
): Promise<Remote> {
  const remote = { url: repoUrl, home: services.settings.home };
  if (!credential) return remote;
  if (credential.kind === 'github_app') {
    return { ...remote, credential: await appCredential(services, scope, credential.app, repoUrl) };
  }
  const { value } = await revealGitSecret(services, scope, credential.secret, repoUrl);
  return { ...remote, credential: { ...credential, value } };
}

/** Null for a plain git remote, and for a forge to which the project has no token. */
export async function projectForge(
  services: Services,
  scope: ProjectScope,
  project: ForgeProject,
): Promise<Forge | null> {
  const location = locateForge(project);
  if (!location) return null;
  if ('app' in location) {
    return connectForge(await appForgeAccess(services, scope, location.app, project.repoUrl));
  }
  const { value } = await revealGitSecret(services, scope, location.secret, location.apiUrl);
  return connectForge({ ...location, token: value });
}
