import type { ServerResponse } from 'node:http';

export const UNKNOWN_TOKEN = 'This token does not belong to a run in progress.';

/** In the providers' own error format, which agents know how to report. */
export function refuse(response: ServerResponse, status: number, message: string): void {
  response
    .writeHead(status, { 'content-type': 'application/json', 'x-should-retry': String(status >= 500) })
    .end(JSON.stringify({ type: 'error', error: { type: 'api_error', message } }));
}
