import type { ReactNode } from 'react';
import type { QueryOf } from '../../client/types';
import { DEFAULT_USAGE_DAYS, type Period } from '../../domain/usage/period';
import { capitalize } from '../format';
import { Segmented } from '../ui/segmented';
import { useUrlState } from '../ui/use-url-state';

/** The URL's parameters for each period that takes one click. */
const PRESETS: Record<string, Record<string, string>> = {
  '7 days': { days: '7' },
  '30 days': { days: '30' },
  '90 days': { days: '90' },
  'this month': { month: 'this' },
  'last month': { month: 'last' },
};
const NO_PERIOD = { days: '', month: '', from: '', to: '' };

export function usePeriodQuery(): QueryOf<'GET /usage'> {
  const [{ days, month, from, to }] = useUrlState();
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return { days: days ? Number(days) : undefined, month, from, to, timezone };
}

/** A range begins as the period that is `shown`. */
export function PeriodPicker({ shown }: { shown?: Period }): ReactNode {
  const [params, setParams] = useUrlState();
  const { days = DEFAULT_USAGE_DAYS, month, from } = params;
  const choose = (name: string): void =>
    setParams({ ...NO_PERIOD, ...(PRESETS[name] ?? { from: shown?.from, to: shown?.to }) });

  return (
    <>
      {/* Two rows on a phone. */}
      <div className="max-sm:w-full max-sm:*:grid! max-sm:*:h-18! max-sm:*:grid-cols-3">
        <Segmented
          label="Period"
          options={[...Object.keys(PRESETS), 'range']}
          value={from ? 'range' : month ? `${month} month` : `${days} days`}
          onChange={choose}
        />
      </div>
      {from &&
        ['from', 'to'].map((end) => (
          <label
            key={end}
            className="flex text-muted max-sm:min-w-2/5 max-sm:flex-1 max-sm:flex-col sm:items-center sm:gap-1.5"
          >
            {capitalize(end)}
            <input
              type="date"
              defaultValue={params[end]}
              // A date that is half typed has no value, or a year below `min`.
              min="2000-01-01"
              required
              onChange={({ target }) => target.validity.valid && setParams({ [end]: target.value })}
              className="control text-ink sm:w-auto"
            />
          </label>
        ))}
    </>
  );
}
