// Makes the webhooks on forges match the git triggers: at once when a trigger is saved, and all of them now and then.
import type { Scope } from '../../domain/common/shapes';
import { tryEach } from '../../domain/common/try-each';
import { FORGE_NAMES, ForgeError, type ForgeKind } from '../../domain/forge/forge';
import { RunFault } from '../../domain/run/failure';
import { redactor } from '../../domain/secret/redaction';
import type { Forge } from '../../integrations/forges/forge';
import {
  claimHook,
  deleteHook,
  type HookPlace,
  isWorkspaceDeleted,
  loadHooks,
  recordHookTry,
  type StoredHook,
} from '../../store/forge-hooks';
import { announceWorkspace } from '../../store/run-changes';
import { findTrigger, loadTriggers } from '../../store/triggers';
import { projectForge } from '../projects/remote';
import type { Services } from '../services';
import { planWebhooks, type WantedHook } from './webhook-plan';

const RETRY_MS = { outage: 60_000, refusal: 3_600_000 };
/** In place of a revision, after a removal that is to be tried again. */
const REMOVAL = 'removal';

const RIGHTS: Record<ForgeKind, string> = {
  github: 'an administrator of the repository, and a fine-grained token needs write access to webhooks',
  gitlab: 'a Maintainer of the project',
  gitea: 'an administrator of the repository',
};

export async function alignAllWebhooks(services: Services, signal: AbortSignal): Promise<void> {
  const { db } = services;
  const registering = (await loadTriggers(db, { kind: 'git' })).filter((each) => each.registerWebhook);
  const withHooks = (await loadHooks(db, {})).map(({ triggerId }) => triggerId);
  const ids = new Set([...registering.map(({ id }) => id), ...withHooks]);
  await tryEach(ids, (id) => alignWebhooks(services, id), { signal });
}

/** With `anew`, the forge is asked whatever is recorded, which also brings back a webhook that was deleted there. */
export async function alignWebhooks(services: Services, id: string, { anew = false } = {}): Promise<void> {
  const { db } = services;
  // Read before the trigger, so that a webhook that is registered meanwhile is not taken for a leftover.
  const stored = await loadHooks(db, { triggerId: id });
  const trigger = await findTrigger(db, id);
  const isLive = trigger?.kind === 'git' && !(await isWorkspaceDeleted(db, trigger));
  const plans = isLive ? [...(await planWebhooks(services, trigger)).values()] : [];
  const isDue = ({ retryAt }: StoredHook): boolean => retryAt !== null && retryAt <= new Date();

  const places = plans.map((plan) => ('wanted' in plan ? plan.wanted.place : plan.leaves));
  const leftovers = stored.filter(
    (hook) => !places.includes(hook.place) && (anew || hook.revision !== REMOVAL || isDue(hook)),
  );
  const due = plans
    .flatMap((plan) => ('wanted' in plan ? plan.wanted : []))
    .filter(({ place, revision }) => {
      const tried = stored.find((hook) => hook.place === place);
      return anew || tried?.revision !== revision || isDue(tried);
    });
  await Promise.all([
    ...leftovers.map((hook) => unregister(services, hook)),
    ...due.map((hook) => register(services, hook)),
  ]);
}

/** For a deleted workspace. Returns how many are left, since their forge is down or another process has claimed them. */
export async function removeWebhooksOf(services: Services, { workspaceId }: Scope): Promise<number> {
  const hooks = await loadHooks(services.db, { workspaceId });
  for (const id of new Set(hooks.map(({ triggerId }) => triggerId))) await alignWebhooks(services, id);
  return (await loadHooks(services.db, { workspaceId })).length;
}

async function register(services: Services, hook: WantedHook): Promise<void> {
  const { db } = services;
  if (!(await claimHook(db, hook))) return;
  const fault = await attempt(services, hook, (forge) => forge.saveWebhook(hook.webhook, endingOf(hook)));
  const redact = redactor([{ name: 'secret', value: hook.webhook.secret }]);
  await recordHookTry(db, hook, {
    revision: hook.revision,
    problem: fault ? redact(`Runtree could not register the webhook. ${fault.message}`) : null,
    retryAt: fault ? retryTime(fault) : null,
  });
  await announceWorkspace(db, hook);
}

/** One that the token may not remove is left. Its calls then find no trigger. */
async function unregister(services: Services, hook: StoredHook): Promise<void> {
  const { db, log } = services;
  if (!(await claimHook(db, hook))) return;
  const fault = await attempt(services, hook, (forge) => forge.removeWebhook(endingOf(hook)));
  if (fault?.isTemporary) {
    return recordHookTry(db, hook, { revision: REMOVAL, problem: fault.message, retryAt: retryTime(fault) });
  }
  if (fault && !hook.problem) {
    log.warn({ triggerId: hook.triggerId, cause: fault.message }, 'A webhook stays on its forge');
  }
  await deleteHook(db, hook);
}

async function attempt(
  services: Services,
  { workspaceId, project }: HookPlace,
  change: (forge: Forge) => Promise<void>,
): Promise<ForgeError | undefined> {
  let forge: Forge | null = null;
  try {
    const scope = { workspaceId, projectId: project.id };
    forge = await projectForge(services, scope, project);
    if (forge) await change(forge);
    return undefined;
  } catch (error) {
    if (error instanceof RunFault) return new ForgeError('auth', `${error.reason}.`);
    if (!(error instanceof ForgeError)) throw error;
    // GitHub hides a repository's webhooks from those who may not manage them.
    if (!forge || (error.fault !== 'permission' && error.fault !== 'not_found')) return error;
    const cause = `${FORGE_NAMES[forge.kind]} does not let the token manage the webhooks of ${forge.repository}`;
    return new ForgeError('permission', `${cause}. Its account must be ${RIGHTS[forge.kind]}.`);
  }
}

/** A webhook is known by its trigger's id, so one with an earlier address or one that a person pasted is not doubled. */
function endingOf({ triggerId }: HookPlace): string {
  return `/hooks/${triggerId}`;
}

function retryTime({ isTemporary, retryAfterSeconds = 0 }: ForgeError): Date {
  const waitMs = isTemporary ? Math.max(RETRY_MS.outage, retryAfterSeconds * 1000) : RETRY_MS.refusal;
  return new Date(Date.now() + waitMs);
}
