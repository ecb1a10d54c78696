import { DAY_MS, MINUTE_MS } from '../common/duration';
import { parseCron } from './cron';
import { WallClock } from '../common/wall-clock';

/** Temporal's calendars end here. */
const END = Date.UTC(2100, 0, 1);
const WEEK_MS = 7 * DAY_MS;
const COMING_DAYS = 28;

export interface Time {
  moment: number;
  /** What the zone's clock shows then. */
  reading: number;
  /** The clocks jump over this time. */
  skipped: boolean;
}

/** In UTC: each of these minutes in each of these hours. */
export interface DayOfTimes {
  day: number;
  hours: number[];
  minutes: number[];
}

/** When the clocks go back, a repeated time is due once, unless the expression covers all 24 hours. */
export function* cronTimes(cron: string, timezone: string, after: number): Generator<Time, void> {
  const { minutes, hours, includesDay } = parseCron(cron);
  const isHourly = hours.length === 24;
  const clock = new WallClock(timezone);
  for (let day = floor(clock.readingAt(after), DAY_MS); day < END; day += DAY_MS) {
    if (!includesDay(new Date(day))) continue;
    const readings = hours.flatMap((hour) => minutes.map((minute) => day + (hour * 60 + minute) * MINUTE_MS));
    const times = readings.flatMap((reading): Time[] => {
      const moments = clock.momentsOf(reading).slice(0, isHourly ? 2 : 1);
      if (moments.length > 0 || isHourly) {
        return moments.map((moment) => ({ moment, reading, skipped: false }));
      }
      return [{ moment: clock.missedMomentOf(reading), reading, skipped: true }];
    });
    yield* times.filter(({ moment }) => moment > after).sort((a, b) => a.moment - b.moment);
  }
}

/** The next 28 days that have times. Counted from a week's start, so that the list seldom changes and covers any catch-up window. */
export function comingDays(cron: string, timezone: string, now: number): DayOfTimes[] {
  const days = new Map<number, Map<number, number[]>>();
  for (const { moment, skipped } of cronTimes(cron, timezone, floor(now - 2 * DAY_MS, WEEK_MS))) {
    if (skipped) continue;
    const day = floor(moment, DAY_MS);
    if (days.size === COMING_DAYS && !days.has(day)) break;
    const date = new Date(moment);
    const byHour = days.get(day) ?? new Map<number, number[]>();
    byHour.set(date.getUTCHours(), [...(byHour.get(date.getUTCHours()) ?? []), date.getUTCMinutes()]);
    days.set(day, byHour);
  }
  return [...days].flatMap(([day, byHour]) => {
    const alike = new Map<string, DayOfTimes>();
    for (const [hour, minutes] of byHour) {
      alike.set(minutes.join(), { day, minutes, hours: [...(alike.get(minutes.join())?.hours ?? []), hour] });
    }
    return [...alike.values()];
  });
}

function floor(moment: number, unit: number): number {
  return moment - (moment % unit);
}
