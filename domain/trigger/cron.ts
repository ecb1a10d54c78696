// Cron as a crontab means it. Croner parses the fields, and cron-times.ts places the times in a zone.
import { CronPattern } from 'croner';

/** A cron expression is due at each of its minutes in each of its hours, on the days that it includes. */
export interface Calendar {
  minutes: number[];
  hours: number[];
  includesDay: (utcDate: Date) => boolean;
}

export class CronError extends Error {}

const FIELDS = {
  minute: { label: 'minute', min: 0, max: 59, size: 60 },
  hour: { label: 'hour', min: 0, max: 23, size: 24 },
  day: { label: 'day of month', min: 1, max: 31, size: 31 },
  month: { label: 'month', min: 1, max: 12, size: 12 },
  dayOfWeek: { label: 'weekday', min: 0, max: 7, size: 7 },
};
type Field = keyof typeof FIELDS;

const LONG_MONTH = /\b(january|february|march|april|june|july|august|september|october|november|december)\b/g;
const LONG_WEEKDAY = /\b(sun|mon|tues|wednes|thurs|fri|satur)day\b/g;
/** L, W, #, ? and +, which Croner knows and a crontab does not. */
const EXTENSION = /(?<!ju)l|w(?!ed)|[#?+]/;
const DAYS_IN_MONTH = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

const NICKNAMES = new Map([
  ['@hourly', '0 * * * *'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@weekly', '0 0 * * 0'],
  ['@monthly', '0 0 1 * *'],
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
]);

export function parseCron(cron: string): Calendar {
  const [minute, hour, day, month, weekday] = fieldsOf(cron);
  const minutes = valuesOf(minute, 'minute');
  const hours = valuesOf(hour, 'hour');
  const days = valuesOf(day, 'day');
  const months = valuesOf(month, 'month');
  const weekdays = valuesOf(weekday, 'dayOfWeek');
  const either = takesEitherDay(cron);
  if (!either && months.every((each) => Math.min(...days) > (DAYS_IN_MONTH[each - 1] ?? 0))) {
    throw new CronError('names a day that its months do not have');
  }

  const includesDay = (date: Date): boolean => {
    const isDay = days.includes(date.getUTCDate());
    const isWeekday = weekdays.includes(date.getUTCDay());
    return months.includes(date.getUTCMonth() + 1) && (either ? isDay || isWeekday : isDay && isWeekday);
  };
  return { minutes, hours, includesDay };
}

/** Where neither the day of month nor the weekday begins with a star, one of them is enough. */
export function takesEitherDay(cron: string): boolean {
  const [, , day, , weekday] = fieldsOf(cron);
  return !day.startsWith('*') && !weekday.startsWith('*');
}

/** The five fields, in lower case and with names cut to three letters. */
export function fieldsOf(cron: string): [string, string, string, string, string] {
  const shorten = (name: string): string => name.slice(0, 3);
  const text = cron.trim().toLowerCase().replace(LONG_MONTH, shorten).replace(LONG_WEEKDAY, shorten);
  const fields = (NICKNAMES.get(text) ?? text).split(/\s+/);
  if (fields.length !== 5) {
    throw new CronError(
      'must have five fields (minute, hour, day of month, month, weekday), like 30 2 * * 1-5',
    );
  }
  return fields as [string, string, string, string, string];
}

function valuesOf(list: string, field: Field): number[] {
  const { label, min, max } = FIELDS[field];
  const pattern = Object.keys(FIELDS).map((each) => (each === field ? toCronerSyntax(list, field) : '*'));
  let cause = `which must be from ${min} to ${max}: write *, 5, 1-5 or */5`;
  try {
    if (!EXTENSION.test(list)) {
      return new CronPattern(pattern.join(' '))[field].flatMap((isSet, index) => (isSet ? min + index : []));
    }
  } catch (error) {
    if (String(error).includes('From value is larger')) cause = 'where a range runs backwards';
  }
  throw new CronError(`has "${list}" for the ${label}, ${cause}`);
}

/** Croner refuses an open range (5/20), a step wider than the field, and Sunday as 0 at the end of a range. */
function toCronerSyntax(list: string, field: Field): string {
  const { max, size } = FIELDS[field];
  const text = list
    .replace(/(?<=^|,)(\w+)\//g, `$1-${max}/`)
    .replace(/(?<=\/)\d+/g, (step) => String(Math.min(Number(step), size)));
  return field === 'dayOfWeek' ? text.replace(/\bsun\b/g, '0').replace(/(?<!\b0+)-0+\b/g, '-7') : text;
}
