// What the three APIs share: JSON, `Link` headers for paging, and limits on the rate of calls.
import { setTimeout as delay } from 'node:timers/promises';
import type { z } from 'zod';
import { awakeTimeout } from '../../domain/common/awake-time';
import { FORGE_NAMES, ForgeError, isSafeForToken } from '../../domain/forge/forge';
import type { ForgeAccess } from '../../domain/forge/location';
import { storable } from '../../domain/common/text';
import { fetchOutside } from '../proxy';
import { readLogTail } from './log-tail';
import { refusalOf, saidIn, unreachable } from './refusals';

export type Query = Record<string, string | number | undefined>;

const TIMEOUT_MS = 20_000;
const ATTEMPTS = 3;
/** Longer waits are left to the caller, which can use a durable timer. */
const MAX_WAIT_SECONDS = 10;
const MAX_REDIRECTS = 3;
const MAX_PAGES = 30;
/** An app's token keeps the rights that it was issued with, and a new one may have more. */
const MAY_BE_OUTDATED = /not accessible by integration|suspended/i;

interface Call {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  url: URL;
  body?: object;
  /** Follows a redirect to another host, without the token. */
  mayLeave?: boolean;
}

export class ForgeHttp {
  constructor(
    private readonly access: ForgeAccess,
    private readonly headers: Record<string, string> = {},
  ) {}

  async get<Answer>(schema: z.ZodType<Answer>, path: string, query?: Query): Promise<Answer> {
    return (await this.json(schema, { method: 'GET', url: this.url(path, query) })).answer;
  }

  async send<Answer>(
    schema: z.ZodType<Answer>,
    method: Call['method'],
    path: string,
    body: object,
  ): Promise<Answer> {
    return (await this.json(schema, { method, url: this.url(path), body })).answer;
  }

  /** What is gone already counts as deleted. */
  async delete(path: string): Promise<void> {
    try {
      await this.call({ method: 'DELETE', url: this.url(path) }, (response) => response.text());
    } catch (error) {
      if (!(error instanceof ForgeError) || error.fault !== 'not_found') throw error;
    }
  }

  /** For a call that is never repeated. Returns what the forge said, if it answered with one of the statuses `declined`. */
  async ask(
    method: Call['method'],
    path: string,
    body: object,
    declined: number[],
  ): Promise<string | undefined> {
    const call = { method, url: this.url(path), body };
    try {
      const response = await this.authorised(call);
      const text = await response.text();
      if (response.ok) return undefined;
      if (declined.includes(response.status)) return saidIn(this.access, response.status, text);
      throw refusalOf(this.access, call, response, text);
    } catch (thrown) {
      throw thrown instanceof ForgeError ? thrown : unreachable(this.access, thrown);
    }
  }

  async list<Item>(
    page: z.ZodType<Item[]>,
    path: string,
    query?: Query,
    maxPages = MAX_PAGES,
  ): Promise<Item[]> {
    const url = this.url(path, { [this.access.kind === 'gitea' ? 'limit' : 'per_page']: 100, ...query });
    const items: Item[] = [];
    for (let count = 0; count < maxPages; count++) {
      const { answer, headers } = await this.json(page, { method: 'GET', url });
      items.push(...answer);
      // Only the link's query is taken. Behind a proxy, its host is often one that the token must not go to.
      const next = /<[^>?]*(\?[^>]*)>;\s*rel="next"/.exec(headers.get('link') ?? '')?.[1];
      if (!next) break;
      url.search = next;
    }
    return items;
  }

  /** Undefined if the log cannot be read: it may have expired, or need a permission that the token lacks. */
  async logTail(path: string): Promise<string | undefined> {
    try {
      const call: Call = { method: 'GET', url: this.url(path), mayLeave: true };
      return (await this.call(call, ({ body }) => readLogTail(body ?? []))) || undefined;
    } catch (error) {
      if (error instanceof ForgeError) return undefined;
      throw error;
    }
  }

  private url(path: string, query: Query = {}): URL {
    const url = new URL(this.access.apiUrl + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    return url;
  }

  private async json<Answer>(
    schema: z.ZodType<Answer>,
    call: Call,
  ): Promise<{ answer: Answer; headers: Headers }> {
    const { text, headers } = await this.call(call, async (response) => ({
      text: await response.text(),
      headers: response.headers,
    }));
    try {
      const parsed: unknown = JSON.parse(text, (_, value: unknown) =>
        typeof value === 'string' ? storable(value) : value,
      );
      return { answer: schema.parse(parsed), headers };
    } catch {
      throw new ForgeError(
        'invalid',
        `${call.url.origin}${call.url.pathname} did not answer as ${FORGE_NAMES[this.access.kind]} does. Check the project's forge and its API address.`,
      );
    }
  }

  /** Retries briefly, because a caller that answers an API request has no retries of its own. */
  private async call<Answer>(call: Call, read: (response: Response) => Promise<Answer>): Promise<Answer> {
    for (let attempt = 1; ; attempt++) {
      try {
        const response = await this.authorised(call);
        if (response.ok) return await read(response);
        throw refusalOf(this.access, call, response, await response.text());
      } catch (thrown) {
        const error = thrown instanceof ForgeError ? thrown : unreachable(this.access, thrown);
        // A POST that got no answer may have taken effect. One that hit a rate limit has not.
        const mayRepeat = call.method === 'POST' ? error.fault === 'rate_limit' : error.isTemporary;
        const seconds = error.retryAfterSeconds ?? attempt / 4;
        const timedOut = thrown instanceof DOMException;
        if (!mayRepeat || timedOut || attempt === ATTEMPTS || seconds > MAX_WAIT_SECONDS) throw error;
        await delay(seconds * 1000);
      }
    }
  }

  /** A call that was refused has had no effect, so any is made once more with a new token of an app's. */
  private async authorised(call: Call): Promise<Response> {
    const { access } = this;
    if ('token' in access) return this.follow(call, access.token);
    const token = await access.tokens.get();
    const response = await this.follow(call, token);
    if (response.status !== 401 && response.status !== 403) return response;
    const said = await response.clone().text();
    if (response.status === 403 && !MAY_BE_OUTDATED.test(said)) return response;
    return this.follow(call, await access.tokens.get(token));
  }

  /** A renamed repository redirects within its forge, and a log to wherever it is stored. */
  private async follow({ method, url: first, body, mayLeave }: Call, token: string): Promise<Response> {
    if (!isSafeForToken(first)) {
      throw new ForgeError(
        'invalid',
        `${first.origin} is not encrypted. Give the project an https://… API address.`,
      );
    }
    const signal = awakeTimeout(TIMEOUT_MS);
    const headers = {
      accept: 'application/json',
      authorization: `Bearer ${token}`,
      'user-agent': 'runtree',
      ...(body && { 'content-type': 'application/json' }),
      ...this.headers,
    };
    for (let url = first, hops = 0; ; hops++) {
      const response = await fetchOutside(url, {
        method,
        headers: url.origin === first.origin ? headers : {},
        body: body && JSON.stringify(body),
        redirect: 'manual',
        signal,
      });
      const location = response.status >= 300 && response.status < 400 && response.headers.get('location');
      if (!location || hops === MAX_REDIRECTS) return response;
      url = new URL(location, url);
      if (url.origin !== first.origin && !(mayLeave && isSafeForToken(url))) return response;
      await response.body?.cancel();
    }
  }
}
