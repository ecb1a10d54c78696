// Makes an app from a manifest: a browser takes it to GitHub, and comes back with a code for the app's key.
import { randomUUID } from 'node:crypto';
import { conflict, invalid } from '../../domain/common/refusal';
import type { Actor } from '../../domain/common/shapes';
import { ForgeError } from '../../domain/forge/forge';
import {
  appHookUrl,
  type GitHubApp,
  type ManifestCode,
  type ManifestForm,
  type ManifestInput,
  manifestOf,
} from '../../domain/forge/github-app';
import { whyUnreachable } from '../../domain/forge/reach';
import { convertManifest } from '../../integrations/forges/github-app';
import { findApp } from '../../store/github-apps';
import { type Binding, seal, unseal } from '../../store/sealing';
import type { Services } from '../services';
import { storeApp } from './apps';

/** As long as GitHub allows for all steps. */
const STATE_LIFETIME_MS = 3_600_000;

/** It travels sealed, and opens only for the person and the workspace that began. */
type State = [id: string, url: string, hasWebhook: boolean, expiresAt: number];

export function beginApp(
  { settings: { publicUrl }, secretsKey }: Services,
  actor: Actor,
  { organisation, url, webhook, returnTo = publicUrl }: ManifestInput,
): ManifestForm {
  const obstacle = whyUnreachable(publicUrl, url);
  if (webhook && obstacle) throw invalid('webhook', obstacle);
  const hasWebhook = webhook ?? !obstacle;

  const id = randomUUID();
  const state: State = [id, url, hasWebhook, Date.now() + STATE_LIFETIME_MS];
  const sealed = seal(secretsKey, bindingOf(actor), Buffer.from(JSON.stringify(state))).toString('base64url');
  const manifest = manifestOf({
    // A name is unique on its GitHub, and has at most 34 characters. The person may change it there.
    name: ['runtree', organisation?.slice(0, 19), id.slice(0, 6)].filter(Boolean).join('-'),
    home: returnTo.replace(/\/+$/, ''),
    hookUrl: hasWebhook ? appHookUrl(publicUrl, id) : null,
  });
  const account = organisation ? `/organizations/${organisation}` : '';
  return { action: `${url}${account}/settings/apps/new?state=${sealed}`, manifest: JSON.stringify(manifest) };
}

export async function finishApp(
  services: Services,
  actor: Actor,
  { code, state }: ManifestCode,
): Promise<GitHubApp> {
  const opened = unseal(services.secretsKey, bindingOf(actor), Buffer.from(state, 'base64url'));
  if (!opened) throw invalid('state', 'is not of an app that you began to make in this workspace');
  const [id, url, hasWebhook, expiresAt] = JSON.parse(opened.toString()) as State;
  if (expiresAt < Date.now()) throw invalid('state', 'is over an hour old. Make the app again');
  if (await findApp(services.db, { id })) throw conflict('This app has been added already.');

  const made = await convertManifest(url, code).catch((error: unknown) => {
    throw error instanceof ForgeError ? conflict(error.message) : error;
  });
  const { pem: privateKey, webhook_secret: webhookSecret } = made;
  const hookUrl = hasWebhook ? appHookUrl(services.settings.publicUrl, id) : null;
  return storeApp(services, actor, { id, url, hookUrl, privateKey, webhookSecret }, made);
}

function bindingOf({ workspaceId, userId }: Actor): Binding {
  return ['github-app-state', workspaceId, userId];
}
