// Runs in Node.js and in the browser.
import type { API_PREFIX } from '../api/routes/spec';
import type { Page } from '../domain/common/page';
import type { Problem } from '../domain/common/refusal';
import type { AnswerOf, Arguments, JsonSignature, SessionSignature, Signature } from './types';

const PREFIX: typeof API_PREFIX = '/api/v1';
const WITHOUT_PREFIX: Record<SessionSignature, true> = {
  'POST /login': true,
  'DELETE /login': true,
  'POST /session': true,
  'POST /session/invitation': true,
  'DELETE /api/v1/session': true,
  'GET /session/options': true,
  'POST /session/sign-on': true,
  'POST /session/sign-on/finish': true,
  'POST /api/v1/session/link': true,
  'POST /api/v1/session/cli-code': true,
};

/** The API answered, and said no. */
export class ApiError extends Error {
  constructor(readonly problem: Problem) {
    super(problem.detail);
  }
}

/** Whether trying again may help: the connection broke, or the server is restarting. */
export function isOutage(error: unknown): boolean {
  return !(error instanceof ApiError) || error.problem.status >= 500;
}

export interface Connection {
  /** Empty for the page's own server. */
  url: string;
  headers: (method: string) => Record<string, string>;
  /** The message for when nothing answers. */
  unreachable: string;
  /** The message for an error that Runtree did not write, such as a proxy's. */
  unexpected: (response: Response) => string;
}

/** Calls any route by its method and path: `call('PATCH /tasks/:id', id, { title })`. */
export class HttpClient {
  constructor(private readonly connection: Connection) {}

  async call<S extends JsonSignature>(signature: S, ...args: Arguments<S>): Promise<AnswerOf<S>> {
    const response = await this.send(signature, ...args);
    return (response.status === 204 ? undefined : await response.json()) as AnswerOf<S>;
  }

  /** Leaves the answer unread, for a stream or a file. */
  async send<S extends Signature>(signature: S, ...args: Arguments<S>): Promise<Response> {
    const { url, headers, unreachable, unexpected } = this.connection;
    const { method, path, body } = requestOf(signature, args);
    const type = isBytes(body) ? 'application/octet-stream' : 'application/json';
    const response = await fetch(url + path, {
      method,
      headers: { 'content-type': type, ...headers(method) },
      body: isBytes(body) ? body : JSON.stringify(body),
    }).catch((cause: unknown) => {
      throw new Error(unreachable, { cause });
    });
    if (response.ok) return response;

    const { status, statusText: title } = response;
    throw new ApiError(
      response.headers.get('content-type')?.includes('problem+json')
        ? ((await response.json()) as Problem)
        : { type: 'about:blank', title, status, detail: unexpected(response) },
    );
  }

  /** For a link, or an EventSource. */
  urlOf<S extends Signature & `GET ${string}`>(signature: S, ...args: Arguments<S>): string {
    return this.connection.url + requestOf(signature, args).path;
  }
}

type Request = Record<'method' | 'path', string> & { body?: unknown };

function requestOf(signature: Signature, [...args]: unknown[]): Request {
  const [method, pattern] = signature.split(' ') as [string, string];
  const prefix = signature in WITHOUT_PREFIX ? '' : PREFIX;
  const path = prefix + pattern.replace(/:\w+/g, () => encodeURIComponent(String(args.shift())));
  const [input, uploadQuery] = args;
  return method === 'GET'
    ? { method, path: path + queryString(input) }
    : { method, path: path + queryString(isBytes(input) ? uploadQuery : {}), body: input };
}

function isBytes(body: unknown): body is Blob {
  return body instanceof Blob || ArrayBuffer.isView(body);
}

function queryString(query: unknown): string {
  const given = Object.entries(query ?? {}).filter(([, value]) => value !== undefined && value !== null);
  return given.length > 0 ? `?${new URLSearchParams(given as [string, string][]).toString()}` : '';
}

/** Every item of a list, a page at a time. */
export async function* allPages<Item>(
  read: (cursor: string | undefined) => Promise<Page<Item>>,
): AsyncGenerator<Item> {
  let cursor: string | undefined;
  do {
    const page = await read(cursor);
    yield* page.items;
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
}
