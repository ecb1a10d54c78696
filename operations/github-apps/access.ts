// How a project reaches its repository and its forge through an app.
import type { Scope } from '../../domain/common/shapes';
import { ForgeError } from '../../domain/forge/forge';
import { type ForgeAccess, repositoryOf, withApiPath } from '../../domain/forge/location';
import { locateRepo } from '../../domain/project/repo-url';
import { RunFault } from '../../domain/run/failure';
import { type AppKey, NotInstalled } from '../../integrations/forges/github-app';
import { InstallationTokens } from '../../integrations/forges/installation-tokens';
import type { AppCredential } from '../../integrations/git/credentials';
import { type AppSecrets, findApp, type StoredApp, unsealApp } from '../../store/github-apps';
import type { Services } from '../services';

export type OpenApp = StoredApp & AppKey & AppSecrets & { installUrl: string };

export function installUrlOf({ pageUrl }: StoredApp): string {
  return `${pageUrl}/installations/new`;
}

export function openApp({ secretsKey }: Services, app: StoredApp): OpenApp {
  const secrets = unsealApp(secretsKey, app);
  if (secrets) return { ...app, ...secrets, installUrl: installUrlOf(app) };
  throw new RunFault(
    'repo_auth',
    `The key of the GitHub App ${app.name} does not open with this install's secrets key`,
    'Restore the secrets key, or add the app again.',
  );
}

export async function appForgeAccess(
  services: Services,
  scope: Scope,
  name: string,
  repoUrl: string,
): Promise<ForgeAccess> {
  const app = await appFor(services, scope, name, repoUrl);
  const repository = pathOf(repoUrl);
  const tokens = new InstallationTokens(app, repository, 'write');
  return { kind: 'github', apiUrl: withApiPath('github', app.url), repository, app: name, tokens };
}

/** A submodule gets a token of its own, which only reads. One that the app does not cover may be public, and gets none. */
export async function appCredential(
  services: Services,
  scope: Scope,
  name: string,
  repoUrl: string,
): Promise<AppCredential> {
  const app = await appFor(services, scope, name, repoUrl);
  return {
    kind: 'github_app',
    app: name,
    async tokenFor(url, refused) {
      const isOwn = url === repoUrl;
      try {
        return await new InstallationTokens(app, pathOf(url), isOwn ? 'write' : 'read').get(refused);
      } catch (error) {
        if (error instanceof NotInstalled && !isOwn) return undefined;
        if (!(error instanceof ForgeError)) throw error;
        const code = error.isTemporary ? 'repo_unreachable' : 'repo_auth';
        throw new RunFault(code, error.message, error.isTemporary ? 'Nothing is lost.' : 'Then try again.');
      }
    },
  };
}

/** Its tokens go to no other server than its own. */
async function appFor(
  services: Services,
  { workspaceId }: Scope,
  name: string,
  repoUrl: string,
): Promise<OpenApp> {
  const app = await findApp(services.db, { workspaceId, name });
  const advice = 'or give the project another credential.';
  if (!app) throw new RunFault('repo_auth', `This workspace has no GitHub App ${name}`, `Add it, ${advice}`);
  if (locateRepo(repoUrl)?.origin !== app.url) {
    const cause = `The GitHub App ${name} is on ${app.url}, and the repository is not`;
    throw new RunFault('repo_auth', cause, `Correct the repository's address, ${advice}`);
  }
  return openApp(services, app);
}

function pathOf(repoUrl: string): string {
  return repositoryOf({ repoUrl, credential: null, forge: null });
}
