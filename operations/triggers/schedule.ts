import { z } from 'zod';
import { Refusal } from '../../domain/common/refusal';
import { checkTiming } from '../../domain/trigger/schedule';
import { findDelivery } from '../../store/deliveries';
import { loadRuns } from '../../store/runs';
import { checkScheduledBatch, startScheduledBatch } from '../handover/scheduled';
import { cancelRun } from '../runs/cancel';
import type { Kind } from './kind';

const Payload = z.object({ scheduledAt: z.string() });

export const schedule: Kind<'schedule'> = {
  async check(services, trigger, projectIds) {
    checkTiming(trigger);
    if (trigger.batch) await checkScheduledBatch(services, { ...trigger, batch: trigger.batch }, projectIds);
  },

  interpret: (_services, _trigger, { payload }) => ({ context: Payload.parse(payload) }),

  // `skip` and `replace` are decided here, for each project, so that the delivery log can give the reason.
  // Only `queue` uses Temporal's overlap policy, because Temporal has to hold the next firing back.
  async start(services, { trigger, requester, plan, projectId }, startAsUsual) {
    const { batch, overlap } = trigger;
    const start = batch
      ? () => startScheduledBatch(services, requester, { ...trigger, batch }, projectId)
      : startAsUsual;
    // A batch skips each issue that is in work, so one that waits for a person need not hold up the next.
    if (overlap === 'allow' || overlap === 'queue' || (batch && overlap === 'skip')) return start();
    const active = await loadRuns(services.db, {
      projectId,
      parentRunId: null,
      status: { in: ['queued', 'running', 'waiting'] },
      triggerContext: { path: ['triggerId'], equals: trigger.id },
    });
    // If another process has finished this delivery, the active runs may belong to a later firing.
    const deliveryId = String(plan.context?.deliveryId);
    if ((await findDelivery(services.db, deliveryId))?.status !== 'pending') {
      return { declined: 'It has been handled already.' };
    }
    for (const run of active.filter(({ triggerContext }) => triggerContext.deliveryId !== deliveryId)) {
      if (overlap === 'skip') return { declined: `The run ${run.id} is still ${run.status}.` };
      await cancelRun(services, requester, run.id).catch((error: unknown) => {
        // A refusal means that the run has just ended.
        if (!(error instanceof Refusal)) throw error;
      });
    }
    return start();
  },
};
