// How the events of each of a git trigger's projects reach it.
import { createHmac } from 'node:crypto';
import { Refusal } from '../../domain/common/refusal';
import type { Webhook } from '../../domain/forge/forge';
import { locateForge } from '../../domain/forge/location';
import { whyUnreachable } from '../../domain/forge/reach';
import type { Project } from '../../domain/project/project';
import { canPoll, hookEventsOf, type ProjectWebhook } from '../../domain/trigger/git';
import { type HookPlace, loadHooks } from '../../store/forge-hooks';
import { findApp } from '../../store/github-apps';
import { readProject } from '../../store/projects';
import { type StoredTrigger, unsealTriggerSecret } from '../../store/triggers';
import type { Services } from '../services';
import { projectsOrNone } from './task-or-workflow';

type GitTrigger = StoredTrigger<'git'>;

export interface WantedHook extends HookPlace {
  webhook: Webhook;
  revision: string;
}

/** Either a webhook that Runtree is to register, or how it is without one. `leaves` is a place that is not to be touched. */
type Plan = { wanted: WantedHook } | (Omit<ProjectWebhook, 'projectId'> & { leaves?: string });

export async function planWebhooks(services: Services, trigger: GitTrigger): Promise<Map<string, Plan>> {
  const plans = new Map<string, Plan>();
  for (const id of await projectsOrNone(services.db, trigger)) {
    plans.set(id, await planFor(services, trigger, await readProject(services.db, trigger, id)));
  }
  return plans;
}

export async function describeWebhooks(services: Services, trigger: GitTrigger): Promise<ProjectWebhook[]> {
  const stored = await loadHooks(services.db, { triggerId: trigger.id });
  return [...(await planWebhooks(services, trigger))].map(([projectId, plan]): ProjectWebhook => {
    if (!('wanted' in plan)) return { projectId, state: plan.state, detail: plan.detail };
    const { place, revision } = plan.wanted;
    const tried = stored.find((hook) => hook.place === place && hook.revision === revision);
    if (!tried) return { projectId, state: 'pending', detail: 'Runtree is registering the webhook.' };
    return tried.problem
      ? { projectId, ...byHand(tried.problem) }
      : { projectId, state: 'registered', detail: 'Runtree has registered the webhook.' };
  });
}

function byHand(cause: string): Omit<ProjectWebhook, 'projectId'> {
  return { state: 'manual', detail: `${cause} Events arrive only through a webhook that a person adds.` };
}

async function planFor(services: Services, trigger: GitTrigger, project: Project): Promise<Plan> {
  const { db, secretsKey, settings } = services;
  const { id: triggerId, workspaceId } = trigger;
  if (trigger.pollEvery) return { state: 'polled', detail: 'The trigger polls, and needs no webhook.' };

  const location = locateForge(project);
  const app = location && 'app' in location ? location.app : undefined;
  if (app && (await findApp(db, { workspaceId, name: app }))?.hookUrl) {
    return { state: 'app', detail: `The GitHub App ${app} sends the events.` };
  }
  if (!trigger.registerWebhook) {
    return { state: 'manual', detail: 'The trigger is set to use a webhook that a person adds.' };
  }
  if (app) {
    const cause = `The GitHub App ${app} has no webhook to Runtree`;
    return canPoll(trigger)
      ? { state: 'polled', detail: `${cause}, so the trigger polls every minute.` }
      : { state: 'manual', detail: `${cause}, and this event cannot be polled for. Connect its webhook.` };
  }
  if (!location) {
    return byHand('Runtree cannot register a webhook, since the project has no forge with a token.');
  }

  const place = `${location.apiUrl} ${location.repository.toLowerCase()}`;
  const obstacle = whyUnreachable(settings.publicUrl, location.apiUrl);
  // A process that was started without the public address must not take a working webhook away.
  if (obstacle) {
    const instead = canPoll(trigger) ? ' Or let the trigger poll.' : '';
    return {
      state: 'manual',
      detail: `No webhook is registered, since ${obstacle}${instead}`,
      leaves: place,
    };
  }
  const secret = await unsealTriggerSecret(db, secretsKey, trigger).catch((error: unknown) => {
    if (error instanceof Refusal) return error;
    throw error;
  });
  if (secret instanceof Refusal) return { state: 'manual', detail: secret.message, leaves: place };

  const webhook = { url: `${settings.publicUrl}/hooks/${triggerId}`, secret, events: hookEventsOf(trigger) };
  const settled = JSON.stringify([webhook, location]);
  const revision = createHmac('sha256', secretsKey).update(settled).digest('hex');
  const { id, repoUrl, credential, forge } = project;
  return {
    wanted: { triggerId, workspaceId, place, project: { id, repoUrl, credential, forge }, webhook, revision },
  };
}
