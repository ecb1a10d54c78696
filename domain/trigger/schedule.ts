import cronstrue from 'cronstrue';
import { z } from 'zod';
import { Timestamp } from '../common/shapes';
import { durationSeconds } from '../common/duration';
import { invalid } from '../common/refusal';
import { line } from '../common/text';
import { CronError, fieldsOf, parseCron, takesEitherDay } from './cron';
import { cronTimes, type Time } from './cron-times';
import { describeReading, WallClock } from '../common/wall-clock';

const PREVIEWED = 5;

const Cron = z
  .string()
  .trim()
  .max(500)
  .superRefine((cron, context) => {
    try {
      parseCron(cron);
    } catch (error) {
      if (!(error instanceof CronError)) throw error;
      context.addIssue(error.message);
    }
  });

function duration(least: string, most: string): z.ZodString {
  return line(40).refine((text) => {
    const seconds = secondsOf(text);
    return Number.isInteger(seconds) && seconds >= secondsOf(least) && seconds <= secondsOf(most);
  }, `must be a duration in whole seconds from ${least} to ${most}, like 30m or 6h`);
}

export const TimeZone = line(60)
  .overwrite((zone) => spellingOf(zone) ?? zone)
  .refine((zone) => spellingOf(zone) !== undefined, 'must be an IANA time zone, like Europe/Berlin');

export const Timing = z.strictObject({
  cron: Cron.nullable().default(null).describe('Five fields, as in a crontab'),
  every: duration('1s', '52w').nullable().default(null).describe('An interval, instead of cron'),
  timezone: TimeZone.default('UTC'),
});
export type Timing = z.infer<typeof Timing>;

export const ScheduleSettings = Timing.extend({
  overlap: z
    .enum(['skip', 'queue', 'replace', 'allow'])
    .default('skip')
    .describe('What happens to a time that comes while the run of an earlier one is active'),
  catchUp: duration('10s', '1d').default('10m').describe('How late a time may still start, after an outage'),
  pauseAfterFailures: z.int().min(0).max(1000).default(3).describe('In a row. 0 never pauses'),
});
export type ScheduleSettings = z.infer<typeof ScheduleSettings>;

export const PreviewQuery = Timing.extend({
  after: z.iso.datetime({ offset: true }).regex(/^2/, 'must be in this millennium').optional(),
});
export type PreviewQuery = z.infer<typeof PreviewQuery>;

const ScheduledTime = z.object({
  at: Timestamp,
  text: z.string().describe("On the schedule's own clock"),
  skipped: z.boolean().describe('A change of the clocks leaves this time out'),
});

export const Preview = z
  .object({ description: z.string(), times: z.array(ScheduledTime) })
  .meta({ id: 'SchedulePreview' });
export type Preview = z.infer<typeof Preview>;

export function secondsOf(text: string | null): number {
  return durationSeconds(text ?? '') ?? NaN;
}

export function checkTiming({ cron, every }: Timing): void {
  if (!cron && !every) throw invalid('cron', 'is required, unless `every` gives an interval');
  if (cron && every) throw invalid('every', 'cannot be given together with `cron`');
}

export function describeSchedule({ cron, every, timezone }: Timing): string {
  if (!cron) return `Every ${every ?? ''}`;
  const words = cronstrue.toString(fieldsOf(cron).join(' '), {
    use24HourTimeFormat: true,
    logicalAndDayFields: !takesEitherDay(cron),
  });
  return `${words} (${timezone})`;
}

/** The next five times, and any that a change of the clocks leaves out on the way. */
export function previewSchedule({ after, ...timing }: PreviewQuery): Preview {
  checkTiming(timing);
  const times: Preview['times'] = [];
  for (const { moment, reading, skipped } of timesAfter(timing, after ? Date.parse(after) : Date.now())) {
    const text = describeReading(reading) + (skipped ? ' is skipped: the clocks jump over it' : '');
    times.push({ at: new Date(moment).toISOString(), text, skipped });
    if (times.filter((time) => !time.skipped).length === PREVIEWED) break;
  }
  return { description: describeSchedule(timing), times };
}

export function nextTime(timing: Timing): string | null {
  for (const { moment, skipped } of timesAfter(timing, Date.now())) {
    if (!skipped) return new Date(moment).toISOString();
  }
  return null;
}

export function describeTime({ timezone }: Timing, moment: number): string {
  return describeReading(new WallClock(timezone).readingAt(moment));
}

function* timesAfter({ cron, every, timezone }: Timing, after: number): Generator<Time, void> {
  if (cron) return yield* cronTimes(cron, timezone, after);
  // Temporal counts intervals from the start of 1970.
  const step = secondsOf(every) * 1000;
  const clock = new WallClock(timezone);
  for (let moment = after - (after % step) + step; ; moment += step) {
    yield { moment, reading: clock.readingAt(moment), skipped: false };
  }
}

/** The zone with its proper capitals. Undefined if unknown, or a bare offset, which has no daylight saving. */
function spellingOf(timeZone: string): string | undefined {
  try {
    const known = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
    if (!/^[A-Z]/.test(known)) return undefined;
    // Intl answers with the old name of a renamed city, so the user's name is kept.
    return known.toLowerCase() === timeZone.toLowerCase() ? known : timeZone;
  } catch {
    return undefined;
  }
}
