import { type ReactNode, useState } from 'react';
import { useInterval } from 'usehooks-ts';
import type { Run } from '../../domain/run/run';
import { formatAge, formatDuration, formatMoment, SECOND } from '../format';

/** Null stops the clock. */
export function useNow(everyMs: number | null): number {
  const [now, setNow] = useState(Date.now);
  useInterval(() => setNow(Date.now()), everyMs);
  return now;
}

export function Ago({ at }: { at: string }): ReactNode {
  const now = useNow(15 * SECOND);
  return (
    <time dateTime={at} title={formatMoment(at)}>
      {formatAge(now - Date.parse(at))}
    </time>
  );
}

export function Duration({
  of: { startedAt, finishedAt },
}: {
  of: Pick<Run, 'startedAt' | 'finishedAt'>;
}): ReactNode {
  const now = useNow(finishedAt ? null : SECOND);
  if (!startedAt) return '–';
  return formatDuration((finishedAt ? Date.parse(finishedAt) : now) - Date.parse(startedAt));
}
