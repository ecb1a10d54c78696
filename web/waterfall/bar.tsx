import clsx from 'clsx';
import type { ReactNode } from 'react';
import { type ShownStatus, shownStatus } from '../../domain/run/shown-status';
import type { RunTree } from '../../domain/run/tree';
import { formatDuration } from '../format';
import { lengthOf, type Span, spansOf, waitsOf } from './spans';
import type { Timeline } from './timeline';
import { boxOf, shareOf } from './use-zoom';

export const BAR_COLOURS: Record<ShownStatus, string> = {
  queued: 'bg-bar-idle',
  running: 'bg-bar-running',
  waiting: 'bg-bar-running',
  succeeded: 'bg-bar-succeeded',
  partial: 'bg-bar-waiting',
  unchanged: 'bg-bar-idle',
  failed: 'bg-bar-failed',
  expected: 'bg-bar-idle',
  cancelled: 'bg-bar-idle',
};

interface Props {
  step: RunTree;
  now: number;
  timeline: Timeline;
  view: Span;
}

export function Bar({ step, now, timeline, view }: Props): ReactNode {
  const { whole, queued, active } = spansOf(step, now);
  const waits = waitsOf(step, now);
  const waitingMs = waits.reduce((sum, wait) => sum + lengthOf(wait), 0);
  const box = (span: Span): ReturnType<typeof boxOf> => boxOf(timeline.placesOf(span), view);
  const height = step.children.length > 0 ? 'h-2' : 'h-4';
  const end = shareOf(timeline.placeOf(whole.to), view);

  const times = { queued: lengthOf(queued), running: lengthOf(active) - waitingMs, waiting: waitingMs };
  const title = Object.entries(times).flatMap(([state, ms]) =>
    ms > 0 ? `${formatDuration(ms)} ${state}` : [],
  );
  return (
    <div title={title.join(', ')} className="relative flex h-full items-center *:absolute">
      <div data-bar="queued" style={box(queued)} className="h-1 rounded-l-full bg-bar-idle" />
      {step.startedAt && (
        <div
          data-bar="active"
          style={box(active)}
          className={clsx(
            'min-w-0.5 rounded-[3px]',
            height,
            times.running > 0 && BAR_COLOURS[shownStatus(step)],
          )}
        />
      )}
      {waits.map((wait) => (
        <div
          key={wait.from}
          data-bar="waiting"
          style={box(wait)}
          className={clsx('min-w-0.5 rounded-[3px] hatched', height)}
        />
      ))}
      {end >= 0 && shareOf(timeline.placeOf(whole.from), view) <= 1 && (
        <span
          style={{ left: `${Math.min(end, 1) * 100}%` }}
          className={clsx(
            'ml-1 rounded px-1 text-[11px] leading-4 whitespace-nowrap text-muted tabular-nums',
            end > 1 && 'bg-surface',
          )}
        >
          {formatDuration(lengthOf(step.startedAt ? active : queued))}
        </span>
      )}
    </div>
  );
}
