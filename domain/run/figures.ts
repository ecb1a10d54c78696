// A run's figures as text, for a terminal or a message.
import { formatUsd } from '../usage/budget';
import type { Run } from './run';

export function shortId({ id }: { id: string }): string {
  return id.slice(0, 8);
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.max(milliseconds, 0) / 1000;
  if (seconds < 59.95) return `${seconds.toFixed(1)}s`;
  const minutes = Math.floor(Math.round(seconds) / 60);
  if (minutes < 60) return `${minutes}m ${Math.round(seconds) % 60}s`;
  return minutes < 48 * 60
    ? `${Math.floor(minutes / 60)}h ${minutes % 60}m`
    : `${Math.floor(minutes / 1440)}d`;
}

export function runDuration({ startedAt, finishedAt }: Run): string {
  return startedAt
    ? formatDuration((finishedAt ? Date.parse(finishedAt) : Date.now()) - Date.parse(startedAt))
    : '-';
}

/** Includes the runs below it. If some are unpriced, the total is shown as a lower bound. */
export function formatTotalCost({
  totalCostUsd,
  unpricedRuns,
}: Pick<Run, 'totalCostUsd' | 'unpricedRuns'>): string {
  if (unpricedRuns === 0) return formatUsd(totalCostUsd);
  return totalCostUsd > 0 ? `over ${formatUsd(totalCostUsd)}` : 'unpriced';
}
