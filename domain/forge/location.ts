import { invalid } from '../common/refusal';
import { type ForgeKind, type ForgeSettings, isSafeForToken } from './forge';
import type { ProjectSettings } from '../project/project';
import { locateRepo, type RepoLocation } from '../project/repo-url';

export interface ForgeRepository {
  kind: ForgeKind;
  /** Without a final slash. */
  apiUrl: string;
  /** Such as `acme/shop`, or on GitLab `acme/web/shop`. */
  repository: string;
}

/** With the secret that holds its token, or with the GitHub App that issues them. */
export type ForgeLocation = ForgeRepository & ({ secret: string } | { app: string });

export interface ExpiringTokens {
  /** One that is valid for a while yet, and is not the `refused` one. A `ForgeError` says why there is none. */
  get(refused?: string): Promise<string>;
  /** Takes out those that it has given. */
  redact(text: string): string;
}

export type ForgeAccess<Tokens = ExpiringTokens> = ForgeRepository &
  ({ secret: string; token: string } | { app: string; tokens: Tokens });

export type ForgeProject = Pick<ProjectSettings, 'repoUrl' | 'credential' | 'forge'>;

const API_PATHS: Record<ForgeKind, string> = { github: '/api/v3', gitlab: '/api/v4', gitea: '/api/v1' };

function wellKnown(hostname: string): Required<Omit<ForgeSettings, 'secret'>> | undefined {
  const host = hostname.toLowerCase().replace(/^(www|ssh|altssh)\./, '');
  if (host === 'github.com' || host.endsWith('.ghe.com')) {
    return { kind: 'github', apiUrl: `https://api.${host}` };
  }
  if (host === 'gitlab.com') return { kind: 'gitlab', apiUrl: `https://${host}${API_PATHS.gitlab}` };
  if (host === 'codeberg.org' || host === 'gitea.com') {
    return { kind: 'gitea', apiUrl: `https://${host}${API_PATHS.gitea}` };
  }
  return undefined;
}

export function recognisedForge(repoUrl: string): ForgeKind | undefined {
  return wellKnown(locateRepo(repoUrl)?.hostname ?? '')?.kind;
}

/** The name of the project's GitHub App. */
export function appOf({ credential }: Pick<ForgeProject, 'credential'>): string | undefined {
  return credential?.kind === 'github_app' ? credential.app : undefined;
}

/** The name of the secret or the app with which the project reaches its repository. */
export function credentialName({ credential }: Pick<ForgeProject, 'credential'>): string | undefined {
  return credential?.kind === 'github_app' ? `GitHub App ${credential.app}` : credential?.secret;
}

/** Undefined if the project has no known forge, or no token for it. */
export function locateForge({ repoUrl, credential, forge }: ForgeProject): ForgeLocation | undefined {
  const repo = locateRepo(repoUrl);
  if (!repo || repo.transport === 'file') return undefined;
  const known = wellKnown(repo.hostname);
  const app = appOf({ credential });
  const kind = app ? 'github' : (forge?.kind ?? known?.kind);
  const secret = forge?.secret ?? (credential?.kind === 'token' ? credential.secret : undefined);
  const segments = segmentsOf(repo.path);
  const holder = app ? { app } : secret && { secret };
  if (!kind || !holder || segments.length < 2) return undefined;

  // A forge may be served under a path. On GitLab that path looks like a group, so apiUrl tells them apart.
  const given = forge?.apiUrl ?? (kind === known?.kind ? known.apiUrl : undefined);
  const rootLength = kind === 'gitlab' ? gitlabRootLength(repo, segments, given) : segments.length - 2;
  const origin = repo.transport === 'ssh' ? `https://${repo.hostname}` : repo.origin;
  const root =
    given ?? [origin, ...(repo.transport === 'ssh' ? [] : segments.slice(0, rootLength))].join('/');
  return {
    kind,
    ...holder,
    apiUrl: withApiPath(kind, root),
    repository: segments.slice(rootLength).join('/'),
  };
}

export function checkForgeFits(settings: ForgeProject): void {
  const { forge, credential } = settings;
  if (!forge) return;
  if (credential?.kind === 'github_app') {
    if (forge.kind === 'github' && !forge.secret && !forge.apiUrl) return;
    throw invalid('forge', 'has no use beside a GitHub App, which brings its own address and tokens');
  }
  if (!forge.secret && credential?.kind !== 'token') {
    throw invalid(
      'forge.secret',
      "must name the secret that holds an API token, unless the project's credential is one",
    );
  }
  const location = locateForge(settings);
  if (!location) throw invalid('forge', 'needs a repository address on a server, which ends in owner/name');
  if (!isSafeForToken(new URL(location.apiUrl))) {
    throw invalid('forge.apiUrl', 'must be https://…, so that the token never travels unencrypted');
  }
}

/** The repository's path, such as `acme/shop`, even if the project has no forge. */
export function repositoryOf(project: ForgeProject): string {
  return locateForge(project)?.repository ?? segmentsOf(locateRepo(project.repoUrl)?.path ?? '').join('/');
}

/** Accepts the server's address as well as the API's. */
export function withApiPath(kind: ForgeKind, address: string): string {
  const url = address.replace(/\/+$/, '');
  const isApi = url.endsWith(API_PATHS[kind]) || (kind === 'github' && /^https:\/\/api\.[^/]+$/.test(url));
  if (isApi) return url;
  const known = wellKnown(new URL(url).hostname);
  return known?.kind === kind ? known.apiUrl : url + API_PATHS[kind];
}

function gitlabRootLength(repo: RepoLocation, segments: string[], apiUrl?: string): number {
  if (!apiUrl || repo.transport === 'ssh') return 0;
  const root = segmentsOf(new URL(apiUrl).pathname.replace(/\/api\/v4\/*$/, ''));
  return root.every((segment, index) => segment === segments[index]) ? root.length : 0;
}

function segmentsOf(path: string): string[] {
  return path
    .replace(/\.git\/*$/, '')
    .split('/')
    .filter(Boolean);
}
