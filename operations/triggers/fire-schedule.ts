import { conflict, Refusal } from '../../domain/common/refusal';
import { isFinal, type RunStatus } from '../../domain/run/status';
import { counted } from '../../domain/common/text';
import type { NewDelivery, Delivery, Start } from '../../domain/trigger/delivery';
import { describeTime, secondsOf } from '../../domain/trigger/schedule';
import type { Db } from '../../store/database';
import { findDelivery, markCounted } from '../../store/deliveries';
import { announceWorkspace } from '../../store/run-changes';
import { loadRun } from '../../store/runs';
import {
  findTrigger,
  lockTrigger,
  readTrigger,
  setFailures,
  setPause,
  type StoredTrigger,
} from '../../store/triggers';
import type { Requester } from '../runs/accept';
import { notify } from '../notifications/notify';
import type { Services } from '../services';
import { handleNow } from './handle';
import { recordDelivery, recordRefusal } from './receive';

/** One time at which Temporal fired a schedule. `firedAt` is later than `scheduledAt` if it was queued. */
export interface Firing {
  triggerId: string;
  scheduledAt: string;
  firedAt: string;
}

/** Returns the id of the firing's delivery, or null if it gets none. */
export async function recordFiring(services: Services, firing: Firing): Promise<string | null> {
  const trigger = await findTrigger(services.db, firing.triggerId);
  if (trigger?.kind !== 'schedule') return null;
  const delivery = { ...deliveryAt(trigger, firing.scheduledAt), key: firing.scheduledAt };
  const refuse = (reason: string): Promise<null> =>
    recordRefusal(services, trigger, { key: delivery.key, summary: delivery.summary, reason }).then(
      () => null,
    );

  // Temporal applies the catch-up window to its own outages only, and keeps firing while the workers are down.
  if (Date.now() - Date.parse(firing.firedAt) > secondsOf(trigger.catchUp) * 1000) {
    return refuse(`No worker was running within ${trigger.catchUp} of this time.`);
  }
  try {
    return (await recordDelivery(services, trigger, delivery)).id;
  } catch (error) {
    if (error instanceof Refusal) return refuse(error.message);
    throw error;
  }
}

export async function runScheduleNow(
  services: Services,
  requester: Requester,
  id: string,
): Promise<Delivery> {
  const trigger = await readTrigger(services.db, requester, id);
  if (trigger.kind !== 'schedule') {
    throw conflict('Only a schedule can be run now: the other kinds need a payload.');
  }
  const delivery = await recordDelivery(services, trigger, {
    ...deliveryAt(trigger, new Date().toISOString().replace(/\.\d+/, '.000')),
    key: requester.idempotencyKey && `now:${requester.idempotencyKey}`,
    requestedBy: requester.name,
  });
  return handleNow(services, requester, delivery.id);
}

/** Returns false while a run of the firing is active. Then counts the result, once, towards `pauseAfterFailures`. */
export async function settleFiring({ db }: Services, deliveryId: string): Promise<boolean> {
  const delivery = await findDelivery(db, deliveryId);
  const trigger = delivery && (await findTrigger(db, delivery.triggerId));
  if (!trigger) return true;
  if (delivery.status === 'pending') return false;

  const outcomes = await Promise.all(delivery.starts.map((start) => outcomeOf(db, start)));
  if (outcomes.some(({ status }) => !isFinal(status))) return false;
  if (outcomes.length === 0 && delivery.status === 'failed') {
    outcomes.push({ status: 'failed', cause: delivery.reason });
  }

  await db.$transaction(async (tx) => {
    const current = await lockTrigger(tx, trigger);
    if (current.kind === 'schedule' && !current.pausedAt && (await markCounted(tx, deliveryId))) {
      await countFailure(tx, current, outcomes);
    }
  });
  return true;
}

interface StartOutcome {
  status: RunStatus;
  cause?: string | null;
}

/** A firing counts as failed only if every project failed. A success on any project resets the count. */
async function countFailure(
  tx: Db,
  trigger: StoredTrigger<'schedule'>,
  outcomes: StartOutcome[],
): Promise<void> {
  if (outcomes.some(({ status }) => status === 'succeeded')) return setFailures(tx, trigger.id, 0);
  if (outcomes.length === 0 || outcomes.some(({ status }) => status !== 'failed')) return;

  const failures = trigger.failures + 1;
  if (trigger.pauseAfterFailures === 0 || failures < trigger.pauseAfterFailures) {
    return setFailures(tx, trigger.id, failures);
  }
  const reason = `Paused after ${counted(failures, 'failure')} in a row. The last: ${outcomes[0]?.cause ?? ''}`;
  await setPause(tx, trigger.id, reason);
  await notify(tx, trigger, {
    event: 'trigger_paused',
    trigger: { id: trigger.id, name: trigger.name },
    reason,
  });
  await announceWorkspace(tx, trigger);
}

/** A run that met a provider's limit continues in another, so the last of the chain decides. */
async function outcomeOf(db: Db, { status, runId, reason }: Start): Promise<StartOutcome> {
  if (!runId) return { status: status === 'failed' ? 'failed' : 'cancelled', cause: reason };
  let run = await loadRun(db, runId);
  while (run.continuedInRunId) run = await loadRun(db, run.continuedInRunId);
  return { status: run.status, cause: run.failure?.message };
}

function deliveryAt(trigger: StoredTrigger<'schedule'>, scheduledAt: string): NewDelivery {
  return { summary: describeTime(trigger, Date.parse(scheduledAt)), payload: { scheduledAt } };
}
