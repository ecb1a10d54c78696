// Any number of processes may handle one delivery at once: they follow one plan, and each run has a key.
// Deliveries about one subject take turns: none gets its plan while another is ahead of it.
import type { Actor } from '../../domain/common/shapes';
import { conflict, Refusal } from '../../domain/common/refusal';
import type { Run } from '../../domain/run/run';
import { messageOf } from '../../domain/common/text';
import {
  type Declined,
  type Delivery,
  handlingOf,
  NotYet,
  type Plan,
  type Start,
} from '../../domain/trigger/delivery';
import {
  findDelivery,
  findDeliveryOfEvent,
  findFirstInLine,
  markHandled,
  readDelivery,
  reopen,
  setPendingReason,
  setPlan,
  type StoredDelivery,
} from '../../store/deliveries';
import type { Job, JobResult } from '../../store/jobs';
import { findRunByKey } from '../../store/runs';
import { findTrigger, lockTrigger, type StoredTrigger } from '../../store/triggers';
import { isLastingRefusal } from '../environment/commits';
import { startRepoWorkflow } from '../environment/workflows';
import type { Requester } from '../runs/accept';
import { announceChange } from '../runs/follow-changes';
import type { Services } from '../services';
import { startRun } from '../runs/start';
import { startWorkflow } from '../workflows/start';
import { kindOf } from './kinds';
import { planDelivery } from './plan';

/** They span more than two hours. */
const MAX_TRIES = 130;
const NOT_YET_MS = 15_000;

export async function handleDelivery(
  services: Services,
  { id, tries }: Pick<Job, 'id' | 'tries'>,
): Promise<JobResult> {
  const { db, log } = services;
  const delivery = await findDelivery(db, id);
  const trigger = delivery && (await findTrigger(db, delivery.triggerId));
  if (!trigger || delivery.status !== 'pending') return { next: 'done' };
  const isLastTry = tries >= MAX_TRIES;

  try {
    const plan = delivery.plan ?? (await decide(services, trigger, delivery));
    // It has ended, or another has got ahead of it. The next try finds out which.
    if (!plan) return { next: 'wait' };
    await markHandled(db, id, handlingOf(await startAll(services, trigger, delivery, plan, isLastTry)));
    return { next: 'done' };
  } catch (error) {
    if (error instanceof NotYet) {
      await setPendingReason(db, id, `It waits: ${error.message}`);
      return { next: 'wait', afterMs: NOT_YET_MS };
    }
    log.warn({ deliveryId: id, err: error }, 'A delivery could not be handled');
    if (isLastTry) await markHandled(db, id, { status: 'failed', reason: messageOf(error) });
    else await setPendingReason(db, id, `It will be tried again: ${messageOf(error)}`);
    return { next: isLastTry ? 'done' : 'retry' };
  } finally {
    await announceChange(services, trigger);
  }
}

/** Handles a delivery that started nothing once more, as its trigger stands now, even if that is paused. */
export async function retryDelivery(services: Services, actor: Actor, id: string): Promise<Delivery> {
  const delivery = await readDelivery(services.db, actor, id);
  if (!(await services.db.$transaction((tx) => reopen(tx, delivery, actor.name)))) {
    throw conflict(
      `Only a declined or failed delivery can be tried again, and this one is ${delivery.status}.`,
    );
  }
  return handleNow(services, actor, id);
}

/** Handles a delivery without waiting for its job, after those ahead of it. What has to wait is left to the queue. */
export async function handleNow(services: Services, actor: Actor, id: string): Promise<Delivery> {
  const tried = new Set<string>();
  let next = await findFirstInLine(services.db, id);
  while (next && !tried.has(next)) {
    tried.add(next);
    await handleDelivery(services, { id: next, tries: 1 });
    next = await findFirstInLine(services.db, id);
  }
  const { payload, ...delivery } = await readDelivery(services.db, actor, id);
  return delivery;
}

/** Stores a plan, or why there is none. If several processes decide at once, all follow the first plan that is stored. */
async function decide(
  services: Services,
  trigger: StoredTrigger,
  delivery: StoredDelivery,
): Promise<Plan | null> {
  const plan = await planDelivery(services, trigger, delivery).catch(refused);
  return services.db.$transaction(async (tx) => {
    const end = (status: Delivery['status'], reason: string): Promise<null> =>
      markHandled(tx, delivery.id, { status, reason }).then(() => null);

    await lockTrigger(tx, trigger);
    const current = await findDelivery(tx, delivery.id);
    if (current?.status !== 'pending') return null;
    if (current.plan) return current.plan;
    if ((await findFirstInLine(tx, delivery.id)) !== delivery.id) return null;
    if (plan instanceof Refusal) return end('failed', plan.message);
    if ('declined' in plan) return end('declined', plan.declined);

    const earlier = plan.key && (await findDeliveryOfEvent(tx, trigger.id, plan.key));
    if (earlier) return end('declined', `The same event came before, as the delivery ${earlier.id}.`);
    await setPlan(tx, delivery.id, plan);
    // Read back, since Postgres reorders its keys, and every process must make the very same request for a run.
    return (await findDelivery(tx, delivery.id))?.plan ?? null;
  });
}

/** A project that fails does not hold up those after it. */
async function startAll(
  services: Services,
  trigger: StoredTrigger,
  delivery: StoredDelivery,
  plan: Plan,
  isLastTry: boolean,
): Promise<Start[]> {
  const starts: Start[] = [];
  const unexpected: unknown[] = [];
  for (const projectId of plan.projectIds) {
    const none = { projectId, runId: null, reason: null };
    try {
      const run = await startOn(services, trigger, delivery, plan, projectId);
      if ('declined' in run) starts.push({ ...none, status: 'declined', reason: run.declined });
      else starts.push({ ...none, status: 'started', runId: run.id });
    } catch (error) {
      if (error instanceof NotYet) throw error;
      if (!isLastingRefusal(error)) unexpected.push(error);
      starts.push({ ...none, status: 'failed', reason: messageOf(error) });
    }
  }
  if (unexpected.length > 0 && !isLastTry) throw unexpected[0];
  return starts;
}

async function startOn(
  services: Services,
  trigger: StoredTrigger,
  { id, attachmentIds, requestedBy }: StoredDelivery,
  plan: Plan,
  projectId: string,
): Promise<Run | Declined> {
  const idempotencyKey = `delivery:${id}:${projectId}`;
  const earlier = await findRunByKey(services.db, trigger, idempotencyKey);
  if (earlier) return earlier.run;

  const { inputs, title, issue, handover, ref, context = {} } = plan;
  const requester: Requester = {
    ...{ workspaceId: trigger.workspaceId, userId: null, role: 'member', isInstallAdmin: false },
    name: requestedBy ?? trigger.name,
    channel: trigger.kind,
    idempotencyKey,
    origin: { kind: trigger.kind, context },
    handover,
    priority: trigger.priority,
  };
  const start = { inputs, ref, attachmentIds, ...(issue && { issue }) };
  const { taskId, workflowId, workflowName: name, overrides } = trigger;
  const ofWorkflow = { ...start, title, overrides, ref: ref ?? null, snapshotId: null };
  const usual = (): Promise<Run> => {
    if (name) return startRepoWorkflow(services, requester, { projectId, name }, ofWorkflow);
    return workflowId
      ? startWorkflow(services, requester, workflowId, { ...ofWorkflow, projectId })
      : startRun(services, requester, taskId ?? '', start);
  };
  return kindOf(trigger).start?.(services, { trigger, requester, plan, projectId }, usual) ?? usual();
}

function refused(error: unknown): Refusal {
  if (isLastingRefusal(error)) return error;
  throw error;
}
