// Every read. The first word of its key tells `refresh.ts` which changes make it stale.
import type { UseInfiniteQueryOptions, UseQueryOptions } from '@tanstack/react-query';
import { allPages } from '../../client/http';
import type { QueryOf } from '../../client/types';
import type { Page } from '../../domain/common/page';
import type { DiffQuery, Run } from '../../domain/run/run';
import { isShortId } from '../format';
import { api, sessionApi } from './api';

type ReadPage<Item> = (cursor?: string) => Promise<Page<Item>>;

/** The largest page. */
const limit = 200;
const ENGINE_POLL_MS = 3000;
const HEALTH_POLL_MS = 30_000;

export function read<Data>(queryKey: unknown[], queryFn: () => Promise<Data>): UseQueryOptions<Data> {
  return { queryKey, queryFn };
}

/** A whole list at once. */
export function readAll<Item>(queryKey: unknown[], readPage: ReadPage<Item>): UseQueryOptions<Item[]> {
  return read(queryKey, async () => {
    const items: Item[] = [];
    for await (const item of allPages(readPage)) items.push(item);
    return items;
  });
}

/** A list that is read a page at a time. */
export function paged<Item>(
  key: unknown[],
  readPage: ReadPage<Item>,
): UseInfiniteQueryOptions<Page<Item>, Error, Item[], unknown[], string | undefined> {
  return {
    queryKey: ['activity', 'pages', ...key],
    queryFn: ({ pageParam }) => readPage(pageParam),
    initialPageParam: undefined,
    getNextPageParam: ({ nextCursor }) => nextCursor,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
  };
}

/** An empty field means no filter, but the API would refuse it. */
export function withoutBlanks<Query extends object>(query: Query): Query {
  return Object.fromEntries(Object.entries(query).filter(([, value]) => value !== '')) as Query;
}

export const queries = {
  me: () => read(['me'], () => api.call('GET /me')),
  session: () => read(['me', 'session'], () => sessionApi.call('GET /me')),
  health: () => ({ ...read(['health'], () => api.call('GET /health')), refetchInterval: HEALTH_POLL_MS }),
  engines: () => ({
    ...read(['activity', 'engines'], () => api.call('GET /engines')),
    refetchInterval: ENGINE_POLL_MS,
  }),
  projects: () =>
    readAll(['projects'], (cursor) => api.call('GET /projects', { limit, cursor, archived: 'any' })),
  profiles: () => readAll(['profiles'], (cursor) => api.call('GET /profiles', { limit, cursor })),
  secrets: () => readAll(['secrets'], () => api.call('GET /secrets')),
  attachment: (id: string) => read(['fixed', 'attachment', id], () => api.call('GET /attachments/:id', id)),
  issues: (projectId: string, search: string) => ({
    ...readAll(['fixed', 'issues', projectId, search], () =>
      api.call('GET /projects/:id/issues', projectId, { search: search || undefined }),
    ),
    gcTime: 0,
  }),
  // These three ask the git remote, so they are read when a page opens, and not at each change in the workspace.
  environment: (projectId: string) => ({
    ...read(['fixed', 'environment', projectId], () => api.call('GET /projects/:id/environment', projectId)),
    gcTime: 0,
  }),
  configFile: (projectId: string) => ({
    ...read(['fixed', 'config', projectId], () => api.call('GET /projects/:id/config', projectId)),
    gcTime: 0,
  }),
  repoWorkflows: (projectId: string) => ({
    ...readAll(['fixed', 'repo-workflows', projectId], () =>
      api.call('GET /projects/:id/workflows', projectId),
    ),
    gcTime: 0,
  }),
  trial: (runId: string) => read(['run', runId, 'trial'], () => api.call('GET /runs/:id/trial', runId)),

  workflows: () => readAll(['workflows'], (cursor) => api.call('GET /workflows', { limit, cursor })),
  workflow: (id: string, version?: string) =>
    read(['workflows', id, version], () =>
      api.call('GET /workflows/:id', id, { version: version ? Number(version) : undefined }),
    ),

  tasks: (filters: QueryOf<'GET /tasks'>) =>
    paged(['tasks', filters], (cursor) => api.call('GET /tasks', { ...withoutBlanks(filters), cursor })),
  task: (id: string) => read(['activity', 'task', id], () => api.call('GET /tasks/:id', id)),

  runs: (filters: QueryOf<'GET /runs'>) =>
    paged(['runs', filters], (cursor) => api.call('GET /runs', { ...withoutBlanks(filters), cursor })),
  /** A search that is the start of ids finds those runs, steps included. Any other search looks at titles. */
  foundRuns: ({ search = '', ...filters }: QueryOf<'GET /runs'>) =>
    paged(['found-runs', search, filters], async (cursor) => {
      const list = (query: QueryOf<'GET /runs'>): Promise<Page<Run>> =>
        api.call('GET /runs', withoutBlanks({ ...filters, ...query, cursor }));
      const byId = isShortId(search) && (await list({ idPrefix: search, parentRunId: undefined }));
      return byId && byId.items.length > 0 ? byId : list({ search });
    }),
  approvals: () =>
    readAll(['activity', 'approvals'], (cursor) =>
      api.call('GET /runs', { limit, cursor, kind: 'human', status: 'waiting' }),
    ),
  run: (id: string) => read(['run', id], () => api.call('GET /runs/:id', id)),
  tree: ({ id, rootRunId }: Pick<Run, 'id' | 'rootRunId'>) =>
    read(['tree', rootRunId, id], () => api.call('GET /runs/:id/tree', id)),
  leftAside: ({ id, rootRunId }: Pick<Run, 'id' | 'rootRunId'>) =>
    readAll(['tree', rootRunId, id, 'left-aside'], () => api.call('GET /runs/:id/left-aside', id)),
  diff: ({ id, commit }: Pick<Run, 'id' | 'commit'>, query: DiffQuery) =>
    read(['fixed', 'diff', id, commit, query], async () =>
      (await api.send('GET /runs/:id/diff', id, query)).text(),
    ),
};
