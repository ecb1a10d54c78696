import clsx from 'clsx';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { counted } from '../../domain/common/text';
import type { UsageGroup } from '../../domain/usage/usage';
import { HOUR, MINUTE, SECOND } from '../format';
import { largestOf, lengthOf, type Measure, MEASURES } from './measures';

const DATE_LABELS = 6;
const dayFormat = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });
const nameOf = ({ key }: UsageGroup): string => dayFormat.format(new Date(key));

/** One column a day. The pointer or the arrow keys choose a day, whose figures are then written out. */
export function DayChart({ measure, days }: { measure: Measure; days: UsageGroup[] }): ReactNode {
  const [chosen, setChosen] = useState<number>();
  const last = days.length - 1;
  const index = Math.min(chosen ?? last, last);
  const top = roundTop(measure, largestOf(measure, days));
  const labelEvery = Math.ceil(days.length / DATE_LABELS);
  const reading = describeDay(measure, days[index]);

  const move = (event: KeyboardEvent): void => {
    const target = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: last }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    setChosen(Math.min(Math.max(target, 0), last));
  };

  return (
    <div className="px-4 pb-8">
      <p aria-hidden className="mb-4 min-h-5 text-muted tabular-nums">
        {reading}
      </p>
      <div
        role="slider"
        tabIndex={0}
        aria-label={`${measure.label} by day`}
        aria-valuemin={0}
        aria-valuemax={last}
        aria-valuenow={index}
        aria-valuetext={reading}
        onKeyDown={move}
        onFocus={() => setChosen(index)}
        onBlur={() => setChosen(undefined)}
        onPointerLeave={({ pointerType }) => pointerType === 'mouse' && setChosen(undefined)}
        className="relative ml-12 flex h-44 text-[11px] text-muted tabular-nums outline-offset-2!"
      >
        {[0, 0.5, 1].map((share) => (
          <div key={share} className="absolute inset-x-0 border-t" style={{ bottom: `${share * 100}%` }}>
            <span className="absolute right-full mr-2 -translate-y-1/2 whitespace-nowrap">
              {measure.tickOf(share * top)}
            </span>
          </div>
        ))}
        {days.map((day, at) => (
          <div
            key={day.key}
            onPointerEnter={() => setChosen(at)}
            className={clsx(
              'relative flex min-w-0 flex-1 flex-col items-center justify-end',
              at === chosen && 'bg-ink/5',
            )}
          >
            {measure.isMoney && day.unpricedRuns > 0 && (
              <div className="h-3 w-3/4 max-w-12 shrink-0 hatched" />
            )}
            <div
              className={clsx('w-3/4 max-w-12 shrink-0 rounded-t-xs', measure.colour)}
              style={{ height: lengthOf(measure.valueOf(day), top) }}
            />
            {(last - at) % labelEvery === 0 && (
              <span className="absolute top-full mt-1.5 whitespace-nowrap">{nameOf(day)}</span>
            )}
          </div>
        ))}
      </div>
    </div>
  );
}

function describeDay(measure: Measure, day: UsageGroup | undefined): string {
  if (!day) return '';
  if (day.runs === 0) return `${nameOf(day)}: no runs`;
  const counts = [counted(day.runs, 'run'), `${day.succeeded} succeeded`, `${day.failed} failed`];
  if (day.rejected > 0) counts.push(`${day.rejected} rejected`);
  if (day.unpricedRuns > 0) counts.push(`${day.unpricedRuns} unpriced`);
  return `${nameOf(day)}: ${measure === MEASURES.runs ? '' : `${measure.textOf(day)} · `}${counts.join(', ')}`;
}

/** The next number whose half is round too. */
function roundTop(measure: Measure, largest: number): number {
  const unit = (measure === MEASURES.time && ([HOUR, MINUTE].find((each) => largest > each) ?? SECOND)) || 1;
  const value = largest / unit || 1;
  const magnitude = 10 ** Math.floor(Math.log10(value));
  const step = [1, 2, 4, 6, 8].find((each) => each * magnitude >= value) ?? 10;
  return step * magnitude * unit;
}
