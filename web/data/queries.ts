// Every read. A key begins with the word by which `refresh.ts` knows what makes it stale.
import type { UseInfiniteQueryOptions, UseQueryOptions } from '@tanstack/react-query';
import type { Capacity } from '../../domain/engine/engine';
import type { IssueSummary } from '../../domain/forge/forge';
import type { Health } from '../../domain/engine/health';
import type { Page } from '../../domain/common/page';
import type { LeftAside } from '../../domain/run/left-aside';
import type { Profile } from '../../domain/agent/profile';
import type { Project } from '../../domain/project/project';
import type { DiffQuery, Run } from '../../domain/run/run';
import type { Secret } from '../../domain/secret/secret';
import type { Viewer } from '../../domain/people/session';
import type { Task } from '../../domain/task/task';
import type { RunTree } from '../../domain/run/tree';
import type { Attachment } from '../../domain/task/upload';
import type { Workflow } from '../../domain/workflow/saved';
import { API, type Filters, get, getAll, request } from './http';

const LARGEST_PAGE = { limit: 200 };
const ENGINE_POLL_MS = 3000;
const HEALTH_POLL_MS = 30_000;

export function read<Data>(queryKey: unknown[], queryFn: () => Promise<Data>): UseQueryOptions<Data> {
  return { queryKey, queryFn };
}

export function paged<Item>(
  path: string,
  filters: Filters,
): UseInfiniteQueryOptions<Page<Item>, Error, Item[], unknown[], string> {
  return {
    queryKey: ['activity', 'pages', path, filters],
    queryFn: ({ pageParam }) => get<Page<Item>>(path, { ...filters, cursor: pageParam }),
    initialPageParam: '',
    getNextPageParam: ({ nextCursor }) => nextCursor,
    select: ({ pages }) => pages.flatMap(({ items }) => items),
  };
}

export function diffUrl(runId: string, { since, aside }: DiffQuery): string {
  return `${API}/runs/${runId}/diff${aside ? `?aside=${aside}` : since ? `?since=${since}` : ''}`;
}

export const queries = {
  me: () => read(['me'], () => get<Viewer>('/me')),
  health: () => ({ ...read(['health'], () => get<Health>('/health')), refetchInterval: HEALTH_POLL_MS }),
  engines: () => ({
    ...read(['activity', 'engines'], () => get<Capacity>('/engines')),
    refetchInterval: ENGINE_POLL_MS,
  }),
  projects: () =>
    read(['projects'], () => getAll<Project>('/projects', { ...LARGEST_PAGE, archived: 'any' })),
  profiles: () => read(['profiles'], () => getAll<Profile>('/profiles', LARGEST_PAGE)),
  secrets: () => read(['secrets'], () => getAll<Secret>('/secrets')),
  attachment: (id: string) => read(['fixed', 'attachment', id], () => get<Attachment>(`/attachments/${id}`)),
  issues: (projectId: string, search: string) => ({
    ...read(['fixed', 'issues', projectId, search], () =>
      getAll<IssueSummary>(`/projects/${projectId}/issues`, { search }),
    ),
    gcTime: 0,
  }),

  workflows: () => read(['workflows'], () => getAll<Workflow>('/workflows', LARGEST_PAGE)),
  workflow: (id: string, version?: string) =>
    read(['workflows', id, version], () => get<Workflow>(`/workflows/${id}`, { version })),

  tasks: (filters: Filters) => paged<Task>('/tasks', filters),
  task: (id: string) => read(['activity', 'task', id], () => get<Task>(`/tasks/${id}`)),

  runs: (filters: Filters) => paged<Run>('/runs', filters),
  approvals: () =>
    read(['activity', 'approvals'], () =>
      getAll<Run>('/runs', { ...LARGEST_PAGE, kind: 'human', status: 'waiting' }),
    ),
  run: (id: string) => read(['run', id], () => get<Run>(`/runs/${id}`)),
  tree: ({ id, rootRunId }: Pick<Run, 'id' | 'rootRunId'>) =>
    read(['tree', rootRunId, id], () => get<RunTree>(`/runs/${id}/tree`)),
  leftAside: ({ id, rootRunId }: Pick<Run, 'id' | 'rootRunId'>) =>
    read(['tree', rootRunId, id, 'left-aside'], () => getAll<LeftAside>(`/runs/${id}/left-aside`)),
  diff: ({ id, commit }: Pick<Run, 'id' | 'commit'>, query: DiffQuery) =>
    read(['fixed', 'diff', id, commit, query], async () => (await request('GET', diffUrl(id, query))).text()),
};
