import { createPrivateKey, randomBytes, randomUUID } from 'node:crypto';
import type { Page } from '../../domain/common/page';
import { conflict, invalid } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { ForgeError } from '../../domain/forge/forge';
import {
  APP_EVENTS,
  appHookUrl,
  type GitHubApp,
  type GitHubAppChanges,
  type GitHubAppInput,
  type GitHubAppQuery,
  type GitHubAppStatus,
  missingPermissions,
} from '../../domain/forge/github-app';
import { appOf } from '../../domain/forge/location';
import { whyUnreachable } from '../../domain/forge/reach';
import { RunFault } from '../../domain/run/failure';
import { describeSuspension, GitHubAppApi, type Registration } from '../../integrations/forges/github-app';
import {
  deleteApp,
  findApp,
  insertApp,
  readApp,
  resealApp,
  selectApps,
  setAppHookUrl,
  type StoredApp,
  unsealApp,
} from '../../store/github-apps';
import { loadProjects } from '../../store/projects';
import type { Services } from '../services';
import { installUrlOf, openApp } from './access';

/** For an app that the workspace has already, this replaces the key. Its webhook may serve another system, and stays. */
export async function addApp(services: Services, scope: Scope, input: GitHubAppInput): Promise<GitHubApp> {
  const { db, secretsKey } = services;
  const { url, appId } = input;
  const privateKey = readKey(input.privateKey);
  const registration = await new GitHubAppApi({ url, appId, privateKey, name: String(appId) })
    .readRegistration()
    .catch((error: unknown) => {
      if (!(error instanceof ForgeError)) throw error;
      throw error.fault === 'auth' ? invalid('privateKey', error.message) : invalid('url', error.message);
    });

  const known = await findApp(db, { workspaceId: scope.workspaceId, url, appId });
  if (!known) {
    return storeApp(services, scope, { id: randomUUID(), url, hookUrl: null, privateKey }, registration);
  }
  const webhookSecret = unsealApp(secretsKey, known)?.webhookSecret;
  const secrets = { privateKey, webhookSecret: webhookSecret ?? newWebhookSecret() };
  const app = await resealApp(db, secretsKey, known, secrets);
  // GitHub still signs with the secret that was lost.
  return app.hookUrl && !webhookSecret ? editApp(services, scope, app.id, { webhook: true }) : present(app);
}

export async function storeApp(
  { db, secretsKey }: Services,
  { workspaceId }: Scope,
  given: Pick<StoredApp, 'id' | 'url' | 'hookUrl'> & { privateKey: string; webhookSecret?: string | null },
  { id: appId, slug: name, owner, html_url: pageUrl }: Registration,
): Promise<GitHubApp> {
  const { privateKey, webhookSecret, ...place } = given;
  const app = { ...place, workspaceId, appId, name, owner, pageUrl };
  const secrets = { privateKey, webhookSecret: webhookSecret ?? newWebhookSecret() };
  return present(await db.$transaction((tx) => insertApp(tx, secretsKey, app, secrets)));
}

export async function editApp(
  services: Services,
  scope: Scope,
  id: string,
  { webhook }: GitHubAppChanges,
): Promise<GitHubApp> {
  const { db, settings } = services;
  const app = await readApp(db, scope, id);
  if (!webhook) return present(await setAppHookUrl(db, id, null));
  const obstacle = whyUnreachable(settings.publicUrl, app.url);
  if (obstacle) throw conflict(obstacle);
  try {
    return present(await pointWebhookHere(services, app));
  } catch (error) {
    throw error instanceof ForgeError || error instanceof RunFault ? conflict(error.message) : error;
  }
}

export async function pointWebhookHere(services: Services, app: StoredApp): Promise<StoredApp> {
  const opened = openApp(services, app);
  const hookUrl = appHookUrl(services.settings.publicUrl, app.id);
  await new GitHubAppApi(opened).pointWebhook(hookUrl, opened.webhookSecret);
  return setAppHookUrl(services.db, app.id, hookUrl);
}

/** The app stays on GitHub, where only its owner can delete it. */
export async function removeApp({ db }: Services, scope: Scope, id: string): Promise<void> {
  const { name } = await readApp(db, scope, id);
  const users = (await loadProjects(db, scope)).filter((each) => appOf(each) === name && !each.archivedAt);
  if (users.length > 0) {
    const names = users.map((project) => project.name).join(', ');
    throw conflict(`The app is the credential of ${names}. First give each another, or archive it.`);
  }
  await deleteApp(db, scope, id);
}

export async function listApps(
  { db }: Services,
  scope: Scope,
  query: GitHubAppQuery,
): Promise<Page<GitHubApp>> {
  const { items, nextCursor } = await selectApps(db, scope, query);
  return { items: items.map(present), nextCursor };
}

/** Asks GitHub, since an owner can change all of this there. */
export async function checkApp(services: Services, scope: Scope, id: string): Promise<GitHubAppStatus> {
  const app = await readApp(services.db, scope, id);
  try {
    const api = new GitHubAppApi(openApp(services, app));
    const [{ events }, installations] = await Promise.all([api.readRegistration(), api.listInstallations()]);
    const unsent = app.hookUrl ? APP_EVENTS.filter((event) => !events.includes(event)) : [];
    const problems = [
      installations.length === 0 && `It is not installed anywhere. Install it at ${installUrlOf(app)}.`,
      ...installations.map((installation) => {
        if (installation.suspended_at) return describeSuspension(app.name, installation);
        const missing = missingPermissions(installation.permissions).join(', ');
        const advice = `Add that in the app's settings on GitHub, and accept it at ${installation.html_url}.`;
        return missing && `On ${installation.account} it lacks permission for ${missing}. ${advice}`;
      }),
      unsent.length > 0 &&
        `Its webhook does not send ${unsent.join(', ')}. Subscribe to that in the app's settings on GitHub.`,
    ];
    return {
      installations: installations.map(({ account, html_url, repository_selection, suspended_at }) => ({
        account,
        url: html_url,
        coversAll: repository_selection === 'all',
        isSuspended: Boolean(suspended_at),
      })),
      problems: problems.filter((problem): problem is string => Boolean(problem)),
    };
  } catch (error) {
    if (!(error instanceof ForgeError || error instanceof RunFault)) throw error;
    return { installations: [], problems: [error.message] };
  }
}

function present(app: StoredApp): GitHubApp {
  const { id, name, url, appId, owner, hookUrl, createdAt } = app;
  const installUrl = installUrlOf(app);
  return { id, name, url, appId, owner, installUrl, hookUrl, createdAt: createdAt.toISOString() };
}

function readKey(text: string): string {
  try {
    const key = createPrivateKey(text.trim());
    if (key.asymmetricKeyType === 'rsa') return key.export({ type: 'pkcs8', format: 'pem' }).toString();
  } catch {
    // OpenSSL's own words would not help.
  }
  throw invalid('privateKey', "must be the whole .pem file from the app's settings on GitHub");
}

function newWebhookSecret(): string {
  return randomBytes(24).toString('hex');
}
