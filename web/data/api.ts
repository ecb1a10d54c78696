import { ApiError, HttpClient } from '../../client/http';

let pinnedWorkspace: string | undefined;

/** Tabs share a session, and another may move it. This one's requests still go to the workspace that it shows. */
export function pinWorkspace(name: string): void {
  pinnedWorkspace ??= name;
}

/** The browser adds the session's cookie. */
function connect(workspace: () => string | undefined): HttpClient {
  return new HttpClient({
    url: '',
    headers() {
      const name = workspace();
      return { 'Runtree-Channel': 'web', ...(name && { 'Runtree-Workspace': name }) };
    },
    unreachable: 'Runtree does not answer. Check that it is running.',
    unexpected: ({ status }) => `The server answered ${status}.`,
  });
}

export const api = connect(() => pinnedWorkspace);

/** Goes to whichever workspace the session is in now. */
export const sessionApi = connect(() => undefined);

export function hasStatus(error: unknown, status: number): error is ApiError {
  return error instanceof ApiError && error.problem.status === status;
}
