import { conflict, Refusal } from '../../domain/common/refusal';
import { isFinal, type RunStatus } from '../../domain/run/status';
import { counted } from '../../domain/common/text';
import type { Arrival, Delivery, Start } from '../../domain/trigger/delivery';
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

/** Temporal's word that a time has come. `firedAt` is later than `scheduledAt` for a time that was queued. */
export interface Firing {
  triggerId: string;
  scheduledAt: string;
  firedAt: string;
}

/** Gives the id of the time's one delivery, if it has any. */
export async function recordFiring(services: Services, firing: Firing): Promise<string | null> {
  const trigger = await findTrigger(services.db, firing.triggerId);
  if (trigger?.kind !== 'schedule') return null;
  const arrival = { ...arrivalAt(trigger, firing.scheduledAt), key: firing.scheduledAt };
  const refuse = (reason: string): Promise<null> =>
    recordRefusal(services, trigger, { key: arrival.key, summary: arrival.summary, reason }).then(() => null);

  // Temporal keeps to the window while it is down itself, but goes on firing while only the workers are.
  if (Date.now() - Date.parse(firing.firedAt) > secondsOf(trigger.catchUp) * 1000) {
    return refuse(`No worker was running within ${trigger.catchUp} of this time.`);
  }
  return recordDelivery(services, trigger, arrival).then(
    ({ id }) => id,
    (error: unknown) => (error instanceof Refusal ? refuse(error.message) : Promise.reject(error as Error)),
  );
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
    ...arrivalAt(trigger, new Date().toISOString().replace(/\.\d+/, '.000')),
    key: requester.idempotencyKey && `now:${requester.idempotencyKey}`,
    requestedBy: requester.name,
  });
  return handleNow(services, requester, delivery.id);
}

/** False while any of its runs is active. After that it counts once towards pausing the schedule. */
export async function settleFiring({ db }: Services, deliveryId: string): Promise<boolean> {
  const delivery = await findDelivery(db, deliveryId);
  const trigger = delivery && (await findTrigger(db, delivery.triggerId));
  if (!trigger) return true;
  if (delivery.status === 'pending') return false;

  const endings = await Promise.all(delivery.starts.map((start) => endingOf(db, start)));
  if (endings.some(({ status }) => !isFinal(status))) return false;
  if (endings.length === 0 && delivery.status === 'failed') {
    endings.push({ status: 'failed', cause: delivery.reason });
  }

  await db.$transaction(async (tx) => {
    const current = await lockTrigger(tx, trigger);
    if (current.kind === 'schedule' && !current.pausedAt && (await markCounted(tx, deliveryId))) {
      await count(tx, current, endings);
    }
  });
  return true;
}

interface Ending {
  status: RunStatus;
  cause?: string | null;
}

/** One broken project does not pause the others, and what was skipped or cancelled says nothing. */
async function count(tx: Db, trigger: StoredTrigger<'schedule'>, endings: Ending[]): Promise<void> {
  if (endings.some(({ status }) => status === 'succeeded')) return setFailures(tx, trigger.id, 0);
  if (endings.length === 0 || endings.some(({ status }) => status !== 'failed')) return;

  const failures = trigger.failures + 1;
  if (trigger.pauseAfterFailures === 0 || failures < trigger.pauseAfterFailures) {
    return setFailures(tx, trigger.id, failures);
  }
  const reason = `Paused after ${counted(failures, 'failure')} in a row. The last: ${endings[0]?.cause ?? ''}`;
  await setPause(tx, trigger.id, reason);
  await notify(tx, trigger, {
    event: 'trigger_paused',
    trigger: { id: trigger.id, name: trigger.name },
    reason,
  });
  await announceWorkspace(tx, trigger);
}

/** A run goes on in its next attempt after a provider's limit. */
async function endingOf(db: Db, { status, runId, reason }: Start): Promise<Ending> {
  if (!runId) return { status: status === 'failed' ? 'failed' : 'cancelled', cause: reason };
  let run = await loadRun(db, runId);
  while (run.continuedInRunId) run = await loadRun(db, run.continuedInRunId);
  return { status: run.status, cause: run.failure?.message };
}

function arrivalAt(trigger: StoredTrigger<'schedule'>, scheduledAt: string): Arrival {
  return { summary: describeTime(trigger, Date.parse(scheduledAt)), payload: { scheduledAt } };
}
