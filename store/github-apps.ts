import { freeName } from '../domain/common/names';
import type { Page } from '../domain/common/page';
import { notFound } from '../domain/common/refusal';
import type { Scope } from '../domain/common/shapes';
import type { GitHubAppQuery } from '../domain/forge/github-app';
import { bytes, type Db, lockName } from './database';
import type { GithubApp as StoredApp } from './generated/client';
import { pageArguments, toPage } from './paging';
import { type Binding, seal, unseal } from './sealing';

export type { StoredApp };

export interface AppSecrets {
  privateKey: string;
  webhookSecret: string;
}

type NewApp = Omit<StoredApp, 'position' | 'sealed' | 'createdAt'>;

export async function insertApp(tx: Db, key: Buffer, app: NewApp, secrets: AppSecrets): Promise<StoredApp> {
  const { workspaceId } = app;
  await lockName(tx, `github-apps:${workspaceId}`);
  const name = freeName(app.name, await tx.githubApp.findMany({ where: { workspaceId } }));
  return tx.githubApp.create({ data: { ...app, name, sealed: sealed(key, app, secrets) } });
}

export function resealApp(db: Db, key: Buffer, app: StoredApp, secrets: AppSecrets): Promise<StoredApp> {
  return db.githubApp.update({ where: { id: app.id }, data: { sealed: sealed(key, app, secrets) } });
}

export function setAppHookUrl(db: Db, id: string, hookUrl: string | null): Promise<StoredApp> {
  return db.githubApp.update({ where: { id }, data: { hookUrl } });
}

export async function deleteApp(db: Db, { workspaceId }: Scope, id: string): Promise<void> {
  await db.githubApp.deleteMany({ where: { id, workspaceId } });
}

export async function readApp(db: Db, { workspaceId }: Scope, id: string): Promise<StoredApp> {
  const app = await db.githubApp.findUnique({ where: { id, workspaceId } });
  if (!app) throw notFound('GitHub App', id);
  return app;
}

export function findApp(
  db: Db,
  where: { id: string } | (Scope & ({ name: string } | { url: string; appId: number })),
): Promise<StoredApp | null> {
  return db.githubApp.findFirst({ where });
}

export async function selectApps(
  db: Db,
  { workspaceId }: Scope,
  query: GitHubAppQuery,
): Promise<Page<StoredApp>> {
  const rows = await db.githubApp.findMany(pageArguments(query, { workspaceId, name: query.name }));
  return toPage(rows, query, (row) => row);
}

/** Of all workspaces. */
export function loadAppsWithWebhook(db: Db): Promise<StoredApp[]> {
  return db.githubApp.findMany({ where: { hookUrl: { not: null } } });
}

/** Of all workspaces: those whose app's webhook does not lead to Runtree. */
export function selectProjectsWithoutAppWebhook(db: Db): Promise<(Scope & { id: string })[]> {
  return db.$queryRaw`
    SELECT projects.id, projects.workspace_id AS "workspaceId" FROM github_apps
    JOIN projects ON projects.workspace_id = github_apps.workspace_id AND credential ->> 'app' = github_apps.name
    WHERE hook_url IS NULL`;
}

/** Undefined if the install's secrets key has changed. */
export function unsealApp(key: Buffer, app: StoredApp): AppSecrets | undefined {
  const opened = unseal(key, bindingOf(app), app.sealed);
  return opened && (JSON.parse(opened.toString()) as AppSecrets);
}

function sealed(key: Buffer, app: NewApp, secrets: AppSecrets): StoredApp['sealed'] {
  return bytes(seal(key, bindingOf(app), Buffer.from(JSON.stringify(secrets))));
}

/** Includes the address, so that editing the row cannot redirect the app's tokens. */
function bindingOf({ workspaceId, id, url }: NewApp): Binding {
  return ['github-app', workspaceId, id, url];
}
