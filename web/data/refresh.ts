// Turns the stream of changes into fresh reads.
import type { Query, QueryKey } from '@tanstack/react-query';
import type { Changes } from '../../domain/run/change';
import { isFinal } from '../../domain/run/status';
import { queryClient } from './query-client';

const MIN_PAUSE_MS = 50;

const lastStates = new Map<string, string>();
const scheduled = new WeakSet<Query>();

export function refresh({ everything, runs }: Changes): void {
  const keys: QueryKey[] = everything ? [[]] : [];
  for (const { id, rootRunId, status, totalCostUsd } of runs) {
    keys.push(['log', id], ['messages', rootRunId]);
    // Most changes are only new lines, which no list or tree shows.
    const state = `${status} ${totalCostUsd}`;
    if (lastStates.get(id) !== state) keys.push(['tree', rootRunId], ['activity']);
    // A project shows what it has spent.
    if (isFinal(status) && totalCostUsd > 0) keys.push(['projects']);
    keys.push(['run', id]);
    if (isFinal(status)) lastStates.delete(id);
    else lastStates.set(id, state);
  }
  const stale = keys.flatMap((queryKey) => queryClient.getQueryCache().findAll({ queryKey }));
  for (const query of stale) {
    if (query.queryKey[0] !== 'fixed' || query.state.status === 'error') void readAgain(query);
  }
}

/**
 * A read under way may have missed the change, so another follows it.
 * A slow one is repeated less often, and so is one that has `meta.leastAgeMs`.
 */
async function readAgain(query: Query): Promise<void> {
  if (scheduled.has(query)) return;
  scheduled.add(query);
  const began = performance.now();
  await query.promise?.catch(() => undefined);
  const untilOldMs = query.state.dataUpdatedAt + Number(query.meta?.leastAgeMs ?? 0) - Date.now();
  const pauseMs = Math.max(MIN_PAUSE_MS + performance.now() - began, untilOldMs);
  await new Promise((resolve) => setTimeout(resolve, pauseMs));
  scheduled.delete(query);
  await queryClient.invalidateQueries({ queryKey: query.queryKey, exact: true }, { cancelRefetch: false });
}
