import { keepPreviousData, type UseQueryOptions } from '@tanstack/react-query';
import type { ArtifactList } from '../../domain/artifact/artifact';
import type { TestResults } from '../../domain/artifact/test-results';
import type { Run } from '../../domain/run/run';
import { api } from '../data/api';
import { read } from '../data/queries';

/** Until it has finished, a run may leave more with each turn. */
function keyOf({ id, rootRunId, finishedAt }: Run): unknown[] {
  return finishedAt ? ['fixed', id] : ['tree', rootRunId, id];
}

export function artifactsQuery(run: Run): UseQueryOptions<ArtifactList> {
  return {
    ...read([...keyOf(run), 'artifacts'], () => api.call('GET /runs/:id/artifacts', run.id)),
    enabled: (run.spec.type === 'sandbox' || run.spec.type === 'proof') && !run.workPrunedAt,
  };
}

export function testsQuery(run: Run, limit: number): UseQueryOptions<TestResults> {
  return {
    ...read([...keyOf(run), 'tests', limit], () => api.call('GET /runs/:id/tests', run.id, { limit })),
    placeholderData: keepPreviousData,
  };
}

export function hasArtifacts(list?: ArtifactList): list is ArtifactList {
  return list !== undefined && list.items.length + list.notices.length + (list.before?.items.length ?? 0) > 0;
}

export function artifactUrl(runId: string, name: string): string {
  return api.urlOf('GET /runs/:id/artifacts/:name', runId, name);
}
