// A project as its form holds it.
import type { GitCredential, ProjectInput, ProjectSettings } from '../../domain/project';
import { locateRepo } from '../../domain/repo-url';
import { orNull, type Texts } from '../forms/values';

export type ProjectValues = Texts<Pick<ProjectSettings, 'name' | 'repoUrl' | 'baseBranch' | 'image'>> & {
  credential: { secret: string; username: string; knownHosts: string };
};

export function valuesOf({ name, repoUrl, baseBranch, image, credential }: ProjectSettings): ProjectValues {
  return {
    name,
    repoUrl,
    baseBranch: baseBranch ?? '',
    image: image ?? '',
    credential: { secret: '', username: '', knownHosts: '', ...credential },
  };
}

export function bodyOf(values: ProjectValues): ProjectInput {
  const repoUrl = values.repoUrl.trim();
  return {
    repoUrl,
    name: orNull(values.name) ?? /([^/:]+?)(\.git)?\/*$/.exec(repoUrl)?.[1] ?? '',
    baseBranch: orNull(values.baseBranch),
    image: orNull(values.image),
    credential: credentialOf(values),
  };
}

export function usesSsh(repoUrl: string): boolean {
  return locateRepo(repoUrl.trim())?.transport === 'ssh';
}

function credentialOf({
  repoUrl,
  credential: { secret, username, knownHosts },
}: ProjectValues): GitCredential | null {
  if (!secret) return null;
  return usesSsh(repoUrl)
    ? { kind: 'ssh', secret, knownHosts }
    : { kind: 'token', secret, username: orNull(username) ?? undefined };
}
