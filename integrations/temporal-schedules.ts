import { isDeepStrictEqual } from 'node:util';
import {
  type CalendarSpec,
  MONTHS,
  type ScheduleClient,
  type ScheduleDescription,
  ScheduleNotFoundError,
  type ScheduleOptions,
} from '@temporalio/client';
import { comingDays, type DayOfTimes } from '../domain/trigger/cron-times';
import { type ScheduleSettings, secondsOf } from '../domain/trigger/schedule';

type Call = <Result>(call: () => Promise<Result>) => Promise<Result>;
type Schedule = ScheduleSettings & { id: string; pausedAt: string | null };
type Options = Required<Pick<ScheduleOptions, 'spec' | 'action' | 'policies' | 'state'>>;

/** One Temporal Schedule for each schedule trigger, named after this install's task queue. */
export class TemporalSchedules {
  readonly #prefix: string;
  readonly #calendars = new Map<string, CalendarSpec[]>();
  #calendarsDay = '';

  constructor(
    private readonly client: ScheduleClient,
    private readonly taskQueue: string,
    private readonly call: Call,
  ) {
    this.#prefix = `${taskQueue}-schedule-`;
  }

  triggerIds(): Promise<string[]> {
    return this.call(async () => {
      const ids: string[] = [];
      for await (const { scheduleId } of this.client.list()) {
        if (scheduleId.startsWith(this.#prefix)) ids.push(scheduleId.slice(this.#prefix.length));
      }
      return ids;
    });
  }

  /** Creates or updates the schedule. Returns how many times Temporal has missed, or dropped from its queue. */
  async align(schedule: Schedule): Promise<{ missed: number; dropped: number; createdAt: number }> {
    const options = this.#optionsOf(schedule);
    const handle = this.client.getHandle(this.#prefix + schedule.id);
    const found = await this.call(() => handle.describe()).catch(unlessMissing);
    if (!found) {
      await this.call(() => this.client.create({ ...options, scheduleId: handle.scheduleId }));
      return { missed: 0, dropped: 0, createdAt: Date.now() };
    }
    if (!isDeepStrictEqual(comparable(found), comparable(options))) {
      await this.call(() => handle.update(() => options));
    }
    const {
      numActionsMissedCatchupWindow: missed,
      numActionsSkippedOverlap: dropped,
      createdAt,
    } = found.info;
    return { missed, dropped, createdAt: createdAt.getTime() };
  }

  async remove(triggerId: string): Promise<void> {
    await this.call(() => this.client.getHandle(this.#prefix + triggerId).delete()).catch(unlessMissing);
  }

  /** Given a zone, Temporal fires twice, not at all or at other hours when its clocks go back. So it gets dates in UTC. */
  #calendarsOf(cron: string, timezone: string): CalendarSpec[] {
    const today = new Date().toDateString();
    if (this.#calendarsDay !== today) this.#calendars.clear();
    this.#calendarsDay = today;

    const key = `${cron} ${timezone}`;
    const calendars = this.#calendars.get(key) ?? comingDays(cron, timezone, Date.now()).map(toCalendarSpec);
    this.#calendars.set(key, calendars);
    return calendars;
  }

  #optionsOf({ id, cron, every, timezone, overlap, catchUp, pausedAt }: Schedule): Options {
    return {
      spec: {
        calendars: cron ? this.#calendarsOf(cron, timezone) : [],
        intervals: every ? [{ every: secondsOf(every) * 1000, offset: 0 }] : [],
        timezone: 'UTC',
      },
      action: {
        type: 'startWorkflow',
        workflowType: 'scheduledTime',
        workflowId: `schedule-${id}`,
        taskQueue: this.taskQueue,
        workflowTaskTimeout: '5s',
        args: [{ triggerId: id }],
      },
      policies: {
        overlap: overlap === 'queue' ? 'BUFFER_ONE' : 'ALLOW_ALL',
        catchupWindow: secondsOf(catchUp) * 1000,
        pauseOnFailure: false,
      },
      state: { paused: pausedAt !== null },
    };
  }
}

/** In the form that Temporal describes it in, so that the two can be compared. */
function toCalendarSpec({ day, hours, minutes }: DayOfTimes): CalendarSpec {
  const date = new Date(day);
  const ranges = <Unit>(values: Unit[]): { start: Unit; end: Unit; step: number }[] =>
    values.map((value) => ({ start: value, end: value, step: 1 }));
  return {
    second: ranges([0]),
    minute: ranges(minutes),
    hour: ranges(hours),
    dayOfMonth: ranges([date.getUTCDate()]),
    month: ranges(MONTHS.filter((_, index) => index === date.getUTCMonth())),
    year: ranges([date.getUTCFullYear()]),
    dayOfWeek: [{ start: 'SUNDAY', end: 'SATURDAY', step: 1 }],
  };
}

/** The fields that decide what starts when, for comparing. */
function comparable({ spec, action, policies, state }: Options | ScheduleDescription): unknown {
  const { calendars, intervals, timezone, skip = [], startAt, endAt, jitter } = spec;
  return {
    calendars: calendars?.map(({ comment, ...fields }) => fields),
    intervals: intervals?.map(({ every, offset = 0 }) => [every, offset]),
    limits: [timezone, skip.length, startAt, endAt, jitter || 0, state.remainingActions || 0],
    action: [action.workflowType, action.taskQueue, action.args],
    policies: [policies.overlap, policies.catchupWindow, policies.pauseOnFailure, state.paused],
  };
}

function unlessMissing(error: unknown): undefined {
  if (!(error instanceof ScheduleNotFoundError)) throw error;
  return undefined;
}
