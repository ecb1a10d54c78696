// A project as its form holds it.
import { invalid } from '../../domain/common/refusal';
import type { ForgeKind, ForgeSettings } from '../../domain/forge/forge';
import { recognisedForge } from '../../domain/forge/location';
import type { Author, GitCredential, ProjectInput, ProjectSettings } from '../../domain/project/project';
import { locateRepo } from '../../domain/project/repo-url';
import { orNull, type Texts } from '../forms/values';
import { readYaml, yamlOf } from './yaml-text';

export type ProjectValues = Texts<
  Pick<ProjectSettings, 'name' | 'repoUrl' | 'baseBranch' | 'image' | 'setup'>
> & {
  setupChoice: '' | 'none' | 'script';
  allowedHosts: string;
  allowedSecrets: string;
  allowedImages: string;
  verify: string;
  check: '' | 'no';
  services: string;
  monthlyBudgetUsd: string;
  mendPullRequests: '' | 'no';
  requireOtherApprover: '' | 'yes';
  requireProof: '' | 'yes';
  credential: { secret: string; username: string; knownHosts: string; app: string };
  author: Author;
  forge: { kind: ForgeKind | ''; apiUrl: string; secret: string };
};

export function valuesOf(project: ProjectSettings): ProjectValues {
  const { name, repoUrl, baseBranch, image, setup, credential } = project;
  return {
    name,
    repoUrl,
    baseBranch: baseBranch ?? '',
    image: image ?? '',
    setupChoice: setup === null ? '' : setup ? 'script' : 'none',
    setup: setup ?? '',
    allowedHosts: project.allowedHosts.join('\n'),
    allowedSecrets: project.allowedSecrets.join('\n'),
    allowedImages: project.allowedImages.join('\n'),
    verify: project.verify ? yamlOf(project.verify) || '{}' : '',
    check: '',
    services: yamlOf(project.services),
    monthlyBudgetUsd: project.monthlyBudgetUsd?.toString() ?? '',
    mendPullRequests: project.mendPullRequests ? '' : 'no',
    requireOtherApprover: project.requireOtherApprover ? 'yes' : '',
    requireProof: project.requireProof ? 'yes' : '',
    credential: { secret: '', username: '', knownHosts: '', app: '', ...credential },
    forge: { kind: '', apiUrl: '', secret: '', ...project.forge },
    author: project.author ?? { name: '', email: '' },
  };
}

export function bodyOf(values: ProjectValues): ProjectInput {
  const repoUrl = values.repoUrl.trim();
  return {
    repoUrl,
    name: orNull(values.name) ?? /([^/:]+?)(\.git)?\/*$/.exec(repoUrl)?.[1] ?? '',
    baseBranch: orNull(values.baseBranch),
    image: orNull(values.image),
    setup: { '': null, none: '', script: values.setup }[values.setupChoice],
    allowedHosts: listOf(values.allowedHosts),
    allowedSecrets: listOf(values.allowedSecrets),
    allowedImages: listOf(values.allowedImages),
    verify: verifyOf(values),
    services: readYaml(values, 'services'),
    monthlyBudgetUsd: values.monthlyBudgetUsd ? Number(values.monthlyBudgetUsd) : null,
    mendPullRequests: !values.mendPullRequests,
    requireOtherApprover: Boolean(values.requireOtherApprover),
    requireProof: Boolean(values.requireProof),
    credential: credentialOf(values),
    forge: forgeOf(values),
    author: (values.author.name + values.author.email).trim() ? values.author : null,
  };
}

/** One field of the request holds either the commands, or that the repository is not to be contacted. */
function verifyOf(values: ProjectValues): ProjectInput['verify'] {
  const hasCommands = values.verify.trim() !== '';
  if (values.check !== 'no') return hasCommands ? readYaml(values, 'verify') : null;
  if (hasCommands) throw invalid('verify', 'can be set once the unchecked project is saved');
  return false;
}

function listOf(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

export function usesSsh(repoUrl: string): boolean {
  return locateRepo(repoUrl.trim())?.transport === 'ssh';
}

function credentialOf({
  repoUrl,
  credential: { secret, username, knownHosts, app },
}: ProjectValues): GitCredential | null {
  if (app) return { kind: 'github_app', app };
  if (!secret) return null;
  return usesSsh(repoUrl)
    ? { kind: 'ssh', secret, knownHosts }
    : { kind: 'token', secret, username: orNull(username) ?? undefined };
}

function forgeOf({ repoUrl, forge, credential }: ProjectValues): ForgeSettings | null {
  if (credential.app) return null;
  const given = { apiUrl: orNull(forge.apiUrl) ?? undefined, secret: forge.secret || undefined };
  if (forge.kind) return { kind: forge.kind, ...given };
  const kind = recognisedForge(repoUrl.trim());
  return kind && given.secret ? { kind, secret: given.secret } : null;
}
