import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { CalendarClock } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import { useWatch } from 'react-hook-form';
import { localZone } from '../../domain/common/wall-clock';
import type { Timing } from '../../domain/trigger/schedule';
import { FieldRow, NumberField, SelectField, TextField } from '../forms/fields';
import { orNull } from '../forms/values';
import { RefusalNotice } from '../next-steps/refusal-notice';
import type { KindForm, KindTexts } from './kind-form';
import { triggerQueries } from './queries';
import { BATCH } from './target-fields';

const REPEATS = [
  { value: 'cron', label: 'By cron' },
  { value: 'every', label: 'At an interval' },
];
const OVERLAPS = [
  { value: 'skip', label: 'Skip this time' },
  { value: 'queue', label: 'Wait for it' },
  { value: 'replace', label: 'Cancel it' },
  { value: 'allow', label: 'Run beside it' },
];
const OVERLAPS_OF_BATCH = [{ value: 'skip', label: 'Skip its issues' }, ...OVERLAPS.slice(1)];

export const scheduleForm: KindForm<'schedule'> = {
  label: 'Schedule',
  icon: CalendarClock,
  Fields: ScheduleFields,
  payload: 'scheduledAt',
  textsOf: (trigger) => ({
    repeats: trigger?.every ? 'every' : 'cron',
    cron: trigger?.cron ?? '0 3 * * *',
    every: trigger?.every ?? '6h',
    timezone: trigger?.timezone ?? localZone(),
    overlap: trigger?.overlap ?? 'skip',
    catchUp: trigger?.catchUp ?? '10m',
    pauseAfterFailures: String(trigger?.pauseAfterFailures ?? 3),
  }),
  bodyOf: ({ overlap, catchUp = '', pauseAfterFailures, ...texts }) => ({
    ...timingOf(texts),
    overlap,
    catchUp: orNull(catchUp),
    pauseAfterFailures: pauseAfterFailures ? Number(pauseAfterFailures) : null,
  }),
};

function timingOf({ repeats, cron = '', every = '', timezone = '' }: Partial<KindTexts>): Timing {
  return {
    cron: repeats === 'cron' ? orNull(cron) : null,
    every: repeats === 'every' ? orNull(every) : null,
    timezone: timezone.trim() || 'UTC',
  };
}

function ScheduleFields(): ReactNode {
  const texts = useWatch<KindTexts>();
  const zones = useId();
  return (
    <>
      <FieldRow>
        <SelectField name="repeats" label="Repeats" options={REPEATS} />
        {texts.repeats === 'cron' ? (
          <TextField key="cron" name="cron" label="Cron" required hint="Minute, hour, day, month, weekday" />
        ) : (
          <TextField key="every" name="every" label="Interval" required hint="Such as 30m, 6h or 1d" />
        )}
        <TextField name="timezone" label="Time zone" list={zones} placeholder="UTC" />
      </FieldRow>
      <datalist id={zones}>
        {Intl.supportedValuesOf('timeZone').map((zone) => (
          <option key={zone} value={zone} />
        ))}
      </datalist>
      <NextTimes {...timingOf(texts)} />
      <FieldRow>
        <SelectField
          name="overlap"
          label="If the last run is active"
          options={texts.starts === BATCH ? OVERLAPS_OF_BATCH : OVERLAPS}
        />
        <TextField name="catchUp" label="Catch up for" hint="After an outage" />
        <NumberField
          name="pauseAfterFailures"
          label="Pause after failures"
          min={0}
          hint="In a row; 0 for never"
        />
      </FieldRow>
    </>
  );
}

const TIMING_LABELS = new Map(Object.entries({ cron: 'Cron', every: 'Interval', timezone: 'Time zone' }));

export function NextTimes({ cron, every, timezone }: Timing): ReactNode {
  const { data, error } = useQuery({
    ...triggerQueries.preview({ cron, every, timezone }),
    placeholderData: keepPreviousData,
  });
  if (error) return <RefusalNotice error={error} labels={TIMING_LABELS} tone="waiting" />;
  return (
    data && (
      <div className="rounded-lg border bg-sunken px-3 py-2">
        <p className="font-medium">{data.description}</p>
        <ol aria-label="Next times" className="mt-1 text-xs leading-5 text-muted tabular-nums">
          {data.times.map(({ at, text, skipped }) => (
            <li key={at + text} className={skipped ? 'text-waiting' : undefined}>
              {text}
            </li>
          ))}
        </ol>
      </div>
    )
  );
}
