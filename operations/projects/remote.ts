import type { Scope } from '../../domain/common/shapes';
import type { ProjectSettings } from '../../domain/project/project';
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
