// An app has one webhook for all its repositories. Each event goes to the triggers of the projects that use the app.
import { Refusal } from '../../domain/common/refusal';
import { ForgeError } from '../../domain/forge/forge';
import { appHookUrl } from '../../domain/forge/github-app';
import { appOf, repositoryOf } from '../../domain/forge/location';
import { whyUnreachable } from '../../domain/forge/reach';
import { hookEventsOf } from '../../domain/trigger/git';
import { changedPullRequest, type GitReport } from '../../domain/trigger/git-event';
import { findApp, loadAppsWithWebhook, unsealApp } from '../../store/github-apps';
import { loadProjects } from '../../store/projects';
import { readPullRequestsNow } from '../../store/pull-requests';
import { loadTriggers } from '../../store/triggers';
import type { Services } from '../services';
import { MAX_GIT_HOOK_BYTES, receiveGitHubHook } from '../triggers/git-hook';
import type { HookRequest } from '../triggers/kind';
import { recordDelivery, recordRefusedRequest } from '../triggers/receive';
import { projectsOrNone } from '../triggers/task-or-workflow';
import { pointWebhookHere } from './apps';

const RETRY_MS = { outage: 60_000, refusal: 3_600_000 };

/** Returns the ids of the deliveries. Nothing is stored for a request that is not signed. */
export async function receiveAppHook(
  services: Services,
  id: string,
  read: (maxBytes: number) => Promise<HookRequest>,
): Promise<string[]> {
  const { db, secretsKey } = services;
  const app = await findApp(db, { id });
  const secret = app?.hookUrl && unsealApp(secretsKey, app)?.webhookSecret;
  if (!app || !secret) throw new Refusal('not_found', 'No GitHub App has this address.');

  const delivery = receiveGitHubHook(await read(MAX_GIT_HOOK_BYTES), secret, 'app');
  const report = delivery.payload as GitReport;
  const repository = 'repository' in report.source ? report.source.repository.toLowerCase() : '';
  const projectIds = (await loadProjects(db, app))
    .filter((project) => appOf(project) === app.name && repositoryOf(project).toLowerCase() === repository)
    .map((project) => project.id);
  if (projectIds.length === 0) return [];

  const number = changedPullRequest(report);
  if (number) await readPullRequestsNow(db, app.workspaceId, number, projectIds);

  // A trigger gets what a webhook of its own would send, so that other events do not use up its rate.
  const event = report.event === 'lines_commented' ? 'changes_requested' : report.event;
  const deliveryIds: string[] = [];
  let refusal: Refusal | undefined;
  for (const trigger of await loadTriggers(db, { kind: 'git', workspaceId: app.workspaceId })) {
    if (!hookEventsOf(trigger).some((wanted) => wanted === event)) continue;
    if (!(await projectsOrNone(db, trigger)).some((each) => projectIds.includes(each))) continue;
    try {
      deliveryIds.push((await recordDelivery(services, trigger, delivery, { logsRepeat: true })).id);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await recordRefusedRequest(services, trigger, error);
      refusal = error;
    }
  }
  if (refusal) throw refusal;
  return deliveryIds;
}

/** Keeps the apps' webhooks in step with Runtree's address. */
export function appWebhookAligner(services: Services): () => Promise<void> {
  const { db, settings, log } = services;
  const retryAt = new Map<string, number>();
  return async () => {
    for (const app of await loadAppsWithWebhook(db)) {
      const isInStep = app.hookUrl === appHookUrl(settings.publicUrl, app.id);
      const isPutOff = Date.now() < (retryAt.get(app.id) ?? 0);
      if (isInStep || isPutOff || whyUnreachable(settings.publicUrl, app.url)) continue;
      await pointWebhookHere(services, app).catch((err: unknown) => {
        const isOutage = err instanceof ForgeError && err.isTemporary;
        retryAt.set(app.id, Date.now() + RETRY_MS[isOutage ? 'outage' : 'refusal']);
        log.warn({ appId: app.id, err }, "A GitHub App's webhook still has Runtree's old address");
      });
    }
  };
}
