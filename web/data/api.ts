import { ApiError, HttpClient } from '../../client/http';

let pinnedWorkspace: string | undefined;

/** Tabs share a session, and another may move it. A change must still go to the workspace that this one shows. */
export function pinWorkspace(name: string): string {
  return (pinnedWorkspace ??= name);
}

/** The browser adds the session's cookie. */
export const api = new HttpClient({
  url: '',
  headers: (method) => ({
    'Runtree-Channel': 'web',
    ...(method !== 'GET' && pinnedWorkspace && { 'Runtree-Workspace': pinnedWorkspace }),
  }),
  unreachable: 'Runtree does not answer. Check that it is running.',
  unexpected: ({ status }) => `The server answered ${status}.`,
});

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.problem.status === status;
}
