import { pageOf } from '../../domain/common/page';
import { Delivery, DeliveryQuery, FullDelivery } from '../../domain/trigger/delivery';
import { MailboxTest } from '../../domain/trigger/email';
import { Preview, PreviewQuery, previewSchedule } from '../../domain/trigger/schedule';
import { Trigger, TriggerChanges, TriggerInput, TriggerQuery } from '../../domain/trigger/trigger';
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
import { route } from '../route';

export const triggerRoutes = [
  route(
    'POST /triggers',
    { summary: 'Create a trigger', body: TriggerInput, answer: Trigger, creates: true },
    ({ services, actor, body }) => createTrigger(services, actor, body),
  ),
  route(
    'GET /triggers',
    { summary: 'List triggers', query: TriggerQuery, answer: pageOf(Trigger) },
    ({ services, actor, query }) => listTriggers(services, actor, query),
  ),
  route('GET /triggers/:id', { summary: 'Read a trigger', answer: Trigger }, ({ services, actor, id }) =>
    getTrigger(services, actor, id),
  ),
  route(
    'PATCH /triggers/:id',
    { summary: 'Change a trigger', body: TriggerChanges, answer: Trigger },
    ({ services, actor, id, body }) => editTrigger(services, actor, id, body),
  ),
  route(
    'DELETE /triggers/:id',
    { summary: 'Delete a trigger and its deliveries; its runs stay' },
    ({ services, actor, id }) => removeTrigger(services, actor, id),
  ),
  route(
    'POST /triggers/:id/pause',
    { summary: 'Pause a trigger', answer: Trigger },
    ({ services, actor, id }) => setTriggerPaused(services, actor, id, true),
  ),
  route(
    'POST /triggers/:id/resume',
    { summary: 'Resume a trigger', answer: Trigger },
    ({ services, actor, id }) => setTriggerPaused(services, actor, id, false),
  ),
  route(
    'POST /triggers/:id/run',
    { summary: 'Run a schedule now, even a paused one', answer: Delivery, creates: true, startsRun: true },
    ({ services, actor, id }) => runScheduleNow(services, actor, id),
  ),
  route(
    'POST /triggers/:id/rotate-secret',
    { summary: "Replace a hook's secret, and show the new one once", answer: Trigger },
    ({ services, actor, id }) => rotateSecret(services, actor, id),
  ),
  route(
    'POST /triggers/:id/test',
    { summary: "Sign in to a trigger's mailbox, and judge its latest messages", answer: MailboxTest },
    ({ services, actor, id }) => testMailbox(services, actor, id),
  ),
  route(
    'GET /triggers/:id/deliveries',
    {
      summary: 'List what has reached a trigger, and what came of it',
      query: DeliveryQuery,
      answer: pageOf(Delivery),
    },
    ({ services, actor, id, query }) => listDeliveries(services, actor, id, query),
  ),
  route(
    'GET /deliveries/:id',
    { summary: 'Read a delivery, with its payload', answer: FullDelivery },
    ({ services, actor, id }) => getDelivery(services, actor, id),
  ),
  route(
    'POST /deliveries/:id/retry',
    { summary: 'Handle a declined or failed delivery again', answer: Delivery },
    ({ services, actor, id }) => retryDelivery(services, actor, id),
  ),
  route(
    'GET /schedule-preview',
    { summary: "Put a schedule's next five times in words", query: PreviewQuery, answer: Preview },
    ({ query }) => Promise.resolve(previewSchedule(query)),
  ),
];
