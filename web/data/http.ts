import type { Page } from '../../domain/common/page';
import type { FieldError, Problem } from '../../domain/common/refusal';

export const API = '/api/v1';

/** The status is 0 where nothing answered. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly errors: FieldError[] = [],
  ) {
    super(message);
  }
}

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.status === status;
}

let pinnedWorkspace: string | undefined;

/** Tabs share a session, and another may move it. A change must still go to the workspace that this one shows. */
export function pinWorkspace(name: string): string {
  return (pinnedWorkspace ??= name);
}

export async function request(method: string, url: string, body?: object): Promise<Response> {
  const response = await fetch(url, {
    method,
    headers: {
      'Content-Type': 'application/json',
      'Runtree-Channel': 'web',
      ...(method !== 'GET' && pinnedWorkspace && { 'Runtree-Workspace': pinnedWorkspace }),
    },
    body: body instanceof Blob ? body : JSON.stringify(body),
  }).catch(() => {
    throw new ApiError(0, 'Runtree does not answer. Check that it is running.');
  });
  if (response.ok) return response;

  // A proxy's error page is not JSON.
  const problem = (await response.json().catch(() => null)) as Problem | null;
  throw new ApiError(
    response.status,
    problem?.detail ?? `The server answered ${response.status}.`,
    problem?.errors,
  );
}

async function call<Result>(method: string, path: string, body?: object): Promise<Result> {
  const response = await request(method, API + path, body);
  return (response.status === 204 ? undefined : await response.json()) as Result;
}

export type Filters = Record<string, string | number | null | undefined>;

export function get<Result>(path: string, filters: Filters = {}): Promise<Result> {
  const given = Object.entries(filters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return call('GET', given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path);
}

export async function getAll<Item>(path: string, filters: Filters = {}): Promise<Item[]> {
  const { items, nextCursor } = await get<Page<Item>>(path, filters);
  return nextCursor ? [...items, ...(await getAll<Item>(path, { ...filters, cursor: nextCursor }))] : items;
}

export function post<Result>(path: string, body: object = {}): Promise<Result> {
  return call('POST', path, body);
}

export function patch<Result>(path: string, body: object): Promise<Result> {
  return call('PATCH', path, body);
}

export function remove<Result = void>(path: string): Promise<Result> {
  return call('DELETE', path);
}
