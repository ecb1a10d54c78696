import { previewSchedule } from '../../domain/trigger/schedule';
import { testMailbox } from '../../operations/triggers/email';
import { runScheduleNow } from '../../operations/triggers/fire-schedule';
import { retryDelivery } from '../../operations/triggers/handle';
import {
  createTrigger,
  editTrigger,
  removeTrigger,
  rotateSecret,
  setTriggerPaused,
} from '../../operations/triggers/save';
import { getDelivery, getTrigger, listDeliveries, listTriggers } from '../../operations/triggers/show';
import type { triggerRoutes } from '../routes/triggers';
import type { Handlers } from './handler';

export const triggerHandlers: Handlers<typeof triggerRoutes> = {
  'POST /triggers': ({ services, actor, body }) => createTrigger(services, actor, body),
  'GET /triggers': ({ services, actor, query }) => listTriggers(services, actor, query),
  'GET /triggers/:id': ({ services, actor, id }) => getTrigger(services, actor, id),
  'PATCH /triggers/:id': ({ services, actor, id, body }) => editTrigger(services, actor, id, body),
  'DELETE /triggers/:id': ({ services, actor, id }) => removeTrigger(services, actor, id),
  'POST /triggers/:id/pause': ({ services, actor, id }) => setTriggerPaused(services, actor, id, true),
  'POST /triggers/:id/resume': ({ services, actor, id }) => setTriggerPaused(services, actor, id, false),
  'POST /triggers/:id/run': ({ services, actor, id }) => runScheduleNow(services, actor, id),
  'POST /triggers/:id/rotate-secret': ({ services, actor, id }) => rotateSecret(services, actor, id),
  'POST /triggers/:id/test': ({ services, actor, id }) => testMailbox(services, actor, id),
  'GET /triggers/:id/deliveries': ({ services, actor, id, query }) =>
    listDeliveries(services, actor, id, query),
  'GET /deliveries/:id': ({ services, actor, id }) => getDelivery(services, actor, id),
  'POST /deliveries/:id/retry': ({ services, actor, id }) => retryDelivery(services, actor, id),
  'GET /schedule-preview': ({ query }) => previewSchedule(query),
};
