import { ShortId } from '../domain/common/page';
import { type Budget, formatUsd } from '../domain/usage/budget';
import type { Run } from '../domain/run/run';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Every unit that is not zero, such as `3d 10.5s`. */
export function formatExactly(ms: number): string {
  const amounts = {
    d: Math.floor(ms / DAY),
    h: Math.floor((ms % DAY) / HOUR),
    m: Math.floor((ms % HOUR) / MINUTE),
    s: Math.round(ms % MINUTE) / SECOND,
  };
  const parts = Object.entries(amounts).flatMap(([unit, amount]) => (amount ? `${amount}${unit}` : []));
  return parts.join(' ') || '0s';
}

export function formatDuration(ms: number): string {
  if (ms < SECOND) return `${Math.max(Math.round(ms), 0)}ms`;
  const precision = ms < 10 * SECOND ? 100 : ms < HOUR ? SECOND : ms < DAY ? MINUTE : HOUR;
  return formatExactly(Math.round(ms / precision) * precision);
}

export function formatAge(ms: number): string {
  return ms < MINUTE ? 'just now' : `${formatExactly(ms).replace(/ .*/, '')} ago`;
}

function formatter(options: Intl.DateTimeFormatOptions): (timestamp: string) => string {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (timestamp) => format.format(new Date(timestamp));
}

export const formatMoment = formatter({ dateStyle: 'medium', timeStyle: 'medium' });
export const formatDate = formatter({ dateStyle: 'medium' });
export const formatDay = formatter({ dateStyle: 'full' });
export const formatClock = formatter({ timeStyle: 'medium', hourCycle: 'h23' });

export type Cost = Pick<Run, 'totalCostUsd' | 'unpricedRuns'>;

/** With the runs below it. A total that misses some is only a lower bound. */
export function formatCost({ totalCostUsd: usd, unpricedRuns }: Cost, nothing = '–'): string {
  const amount = formatUsd(usd);
  if (unpricedRuns > 0) return usd > 0 ? `> ${amount}` : 'unpriced';
  return usd > 0 ? amount : nothing;
}

export const formatCount = (count: number): string =>
  count.toLocaleString(undefined, { notation: 'compact' });

export function formatBudget({ usd, tokens }: Budget): string {
  return [usd && formatUsd(usd), tokens && `${formatCount(tokens)} tokens`].filter(Boolean).join(', ');
}

export function shortId(id: string): string {
  return id.slice(0, 8);
}

/** Whether the text can be an id, or the start of one that a page shows. */
export function isShortId(text: string): boolean {
  return ShortId.safeParse(text).success;
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
