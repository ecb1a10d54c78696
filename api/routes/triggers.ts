import type { z } from 'zod';
import { pageOf } from '../../domain/common/page';
import { Delivery, DeliveryQuery, FullDelivery } from '../../domain/trigger/delivery';
import { MailboxTest } from '../../domain/trigger/email';
import { Preview, PreviewQuery } from '../../domain/trigger/schedule';
import { Trigger, TriggerChanges, TriggerInput, TriggerQuery } from '../../domain/trigger/trigger';
import { creates, type RouteTable } from './spec';

/** The schema's own type does not say which fields have defaults. */
const NewTrigger = TriggerInput as z.ZodType<
  TriggerInput,
  Partial<TriggerInput> & Pick<TriggerInput, 'kind'>
>;

export const triggerRoutes = {
  'POST /triggers': { action: 'Create a trigger', body: NewTrigger, ...creates(Trigger) },
  'GET /triggers': { action: 'List triggers', query: TriggerQuery, answer: pageOf(Trigger) },
  'GET /triggers/:id': { action: 'Read a trigger', answer: Trigger },
  'PATCH /triggers/:id': { action: 'Change a trigger', body: TriggerChanges, answer: Trigger },
  'DELETE /triggers/:id': {
    action: 'Delete a trigger and its deliveries',
    summary: 'Delete a trigger and its deliveries; its runs stay',
  },
  'POST /triggers/:id/pause': { action: 'Pause a trigger', answer: Trigger },
  'POST /triggers/:id/resume': { action: 'Resume a trigger', answer: Trigger },
  'POST /triggers/:id/run': {
    action: 'Run a schedule now',
    summary: 'Run a schedule now, even a paused one',
    ...creates(Delivery),
    startsRun: true,
  },
  'POST /triggers/:id/rotate-secret': {
    action: "Replace a hook's secret",
    summary: "Replace a hook's secret, and show the new one once",
    answer: Trigger,
  },
  'POST /triggers/:id/test': {
    action: "Sign in to a trigger's mailbox",
    summary: "Sign in to a trigger's mailbox, and judge its latest messages",
    answer: MailboxTest,
  },
  'GET /triggers/:id/deliveries': {
    action: "List a trigger's deliveries",
    summary: 'List what has reached a trigger, and what came of it',
    query: DeliveryQuery,
    answer: pageOf(Delivery),
  },
  'GET /deliveries/:id': { action: 'Read a delivery, with its payload', answer: FullDelivery },
  'POST /deliveries/:id/retry': { action: 'Handle a declined or failed delivery again', answer: Delivery },
  'GET /schedule-preview': {
    action: "Put a schedule's next five times in words",
    query: PreviewQuery,
    answer: Preview,
  },
} satisfies RouteTable;
