import { z } from 'zod';
import { Refusal } from '../../domain/common/refusal';
import { checkTiming } from '../../domain/trigger/schedule';
import { findDelivery } from '../../store/deliveries';
import { loadRuns } from '../../store/runs';
import { cancelRun } from '../runs/cancel';
import type { Kind } from './kind';

const Payload = z.object({ scheduledAt: z.string() });

export const schedule: Kind<'schedule'> = {
  check: (_services, trigger) => checkTiming(trigger),

  interpret: (_services, _trigger, { payload }) => ({ context: Payload.parse(payload) }),

  // Temporal would skip in silence, and for all projects alike. It is left to queue, which needs it to hold a time back.
  async start(services, { trigger, requester, plan, projectId }, usual) {
    if (trigger.overlap === 'allow' || trigger.overlap === 'queue') return usual();
    const active = await loadRuns(services.db, {
      projectId,
      parentRunId: null,
      status: { in: ['queued', 'running', 'waiting'] },
      triggerContext: { path: ['triggerId'], equals: trigger.id },
    });
    // Once another process has finished this delivery, those runs may be a later time's.
    const deliveryId = String(plan.context?.deliveryId);
    if ((await findDelivery(services.db, deliveryId))?.status !== 'pending') {
      return { declined: 'It has been handled already.' };
    }
    for (const run of active.filter(({ triggerContext }) => triggerContext.deliveryId !== deliveryId)) {
      if (trigger.overlap === 'skip') return { declined: `The run ${run.id} is still ${run.status}.` };
      await cancelRun(services, requester, run.id).catch((error: unknown) => {
        // It has just ended by itself.
        if (!(error instanceof Refusal)) throw error;
      });
    }
    return usual();
  },
};
