import { z } from 'zod';
import { Id, Timestamp } from '../common/shapes';
import type { Handover } from '../forge/issue';
import { anyOf, PageQuery } from '../common/page';
import type { Task } from '../task/task';

export const MAX_DELIVERIES_PER_MINUTE = 120;
export const MAX_LOGGED_REFUSALS_PER_HOUR = 60;
export const KEPT_DAYS = 30;

export const DeliveryStatus = z
  .enum(['pending', 'started', 'declined', 'failed', 'refused'])
  .describe('`declined` was not meant to start a run, and `failed` was. Of `refused`, nothing is stored');
export type DeliveryStatus = z.infer<typeof DeliveryStatus>;

/** What came of a delivery on one project. */
export const Start = z.object({
  projectId: Id,
  status: DeliveryStatus.extract(['started', 'declined', 'failed']),
  runId: Id.nullable(),
  reason: z.string().nullable(),
});
export type Start = z.infer<typeof Start>;

/** One thing that reached a trigger: a request, a message, a scheduled time. */
export const Delivery = z
  .object({
    id: Id,
    triggerId: Id,
    status: DeliveryStatus,
    summary: z.string(),
    reason: z.string().nullable().describe('Why it started no run, or not every run'),
    starts: z.array(Start),
    requestedBy: z.string().nullable().describe('Who asked for it by hand'),
    repeats: z.int().describe('How often it was posted again under the same id. A repeat starts nothing'),
    repeatedAt: Timestamp.nullable().describe('The last of those times'),
    receivedAt: Timestamp,
    handledAt: Timestamp.nullable(),
  })
  .meta({ id: 'Delivery' });
export type Delivery = z.infer<typeof Delivery>;

export const FullDelivery = Delivery.extend({ payload: z.unknown() }).meta({ id: 'FullDelivery' });
export type FullDelivery = z.infer<typeof FullDelivery>;

export const DeliveryQuery = PageQuery.extend({ status: anyOf(DeliveryStatus) });
export type DeliveryQuery = z.infer<typeof DeliveryQuery>;

/** A delivery whose sender is proven, before it is stored. */
export interface NewDelivery {
  /** The sender's id for the delivery. A repeat is acknowledged, and not stored again. */
  key?: string;
  /** What it is about, such as one pull request. Deliveries with the same subject are handled in order. */
  subject?: string;
  summary: string;
  payload: unknown;
  files?: { name: string; content: Buffer }[];
  requestedBy?: string;
}

/** The delivery waits for other work to end, however long that takes. */
export class NotYet extends Error {}

export interface Declined {
  declined: string;
}

/** What a kind of trigger makes of a delivery. */
export interface Interpretation {
  /** What expressions see, where that is not the stored payload. */
  payload?: unknown;
  /** Identifies the event, so that it starts work once even if it is delivered under several ids. */
  key?: string;
  /** The one project concerned. */
  projectId?: string;
  context?: Record<string, unknown>;
  title?: string;
  issue?: NonNullable<Task['issue']>;
  handover?: Handover;
  ref?: string;
  /** Skips the trigger's filter and inputs, which were written for another kind of event. */
  unfiltered?: boolean;
  /** For the kind's own `start`. */
  detail?: unknown;
}

/** Stored before anything starts, so that whoever takes over after a crash starts the same runs. */
export interface Plan extends Omit<Interpretation, 'payload' | 'projectId'> {
  projectIds: string[];
  inputs: Record<string, unknown>;
}

export type Handling = Pick<Delivery, 'status' | 'reason'> & { starts?: Start[] };

/** One run is enough to count as started. */
export function handlingOf(starts: Start[]): Handling {
  const status = (['started', 'failed'] as const).find((best) => starts.some((s) => s.status === best));
  const reasons = new Set(starts.flatMap(({ reason }) => reason ?? []));
  return { status: status ?? 'declined', reason: [...reasons].join(' ') || null, starts };
}
