// A client of Git LFS's batch API, with its basic transfers.
import { z } from 'zod';
import { awakeTimeout } from '../../domain/common/awake-time';
import { parseJson } from '../../domain/common/json';
import { MB, messageOf, shorten, storable } from '../../domain/common/text';
import { RunFault } from '../../domain/run/failure';
import type { Pointer } from '../../domain/sandbox/lfs';
import { fetchOutside, rootCauseOf } from '../proxy';

const MEDIA_TYPE = 'application/vnd.git-lfs+json';
/** GitHub takes no more. */
const BATCH_SIZE = 100;
const TRANSFERS_AT_ONCE = 8;
const MAX_REDIRECTS = 5;
const MAX_ANSWER_BYTES = 4 * MB;
const ANSWER_TIMEOUT_MS = 30_000;
const TRANSFER_TIMEOUT_MS = 15 * 60_000;

export type Operation = 'download' | 'upload';

export const Endpoint = z.object({
  href: z.url({ protocol: /^https?$/ }),
  header: z.record(z.string(), z.string()).nullish(),
});
export type Endpoint = z.infer<typeof Endpoint>;

const Answer = z.object({
  oid: z.string(),
  actions: z.object({ download: Endpoint, upload: Endpoint, verify: Endpoint }).partial().nullish(),
  error: z.object({ message: z.string() }).nullish(),
});
type Answer = z.infer<typeof Answer>;

export interface LfsStore {
  /** Passes over the files that it does not have. */
  download(
    files: Pointer[],
    take: (file: Pointer, content: AsyncIterable<Uint8Array>) => Promise<void>,
  ): Promise<void>;
  /** Passes over the files that it has. */
  upload<File extends Pointer>(files: File[], read: (file: File) => Promise<Buffer>): Promise<void>;
}

export class LfsServer implements LfsStore {
  constructor(
    private readonly signIn: (operation: Operation) => Promise<Endpoint>,
    private readonly signal: AbortSignal,
  ) {}

  async download(files: Pointer[], take: Parameters<LfsStore['download']>[1]): Promise<void> {
    await this.#forEach('download', files, async (file, { actions }, server) => {
      if (!actions?.download) return;
      const response = await this.#send(server, actions.download, { method: 'GET' }, TRANSFER_TIMEOUT_MS);
      await take(file, this.#read(server, response));
    });
  }

  async upload<File extends Pointer>(files: File[], read: (file: File) => Promise<Buffer>): Promise<void> {
    await this.#forEach('upload', files, async (file, { actions, error }, server) => {
      if (error) throw fault('publish_failed', server, `refused a file: ${error.message}`);
      if (!actions?.upload) return;
      const headers = { 'content-type': 'application/octet-stream' };
      const put = { method: 'PUT', headers, body: await read(file) };
      await (await this.#send(server, actions.upload, put, TRANSFER_TIMEOUT_MS)).body?.cancel();
      if (actions.verify) await this.#post(server, actions.verify, { oid: file.oid, size: file.size });
    });
  }

  async #forEach<File extends Pointer>(
    operation: Operation,
    files: File[],
    transfer: (file: File, answer: Answer, server: Endpoint) => Promise<void>,
  ): Promise<void> {
    for (let start = 0; start < files.length; start += BATCH_SIZE) {
      const batch = files.slice(start, start + BATCH_SIZE);
      const server = await this.signIn(operation);
      const objects = batch.map(({ oid, size }) => ({ oid, size }));
      const href = `${server.href.replace(/\/+$/, '')}/objects/batch`;
      const body = await this.#post(server, { href }, { operation, transfers: ['basic'], objects });
      const answers = z.object({ objects: z.array(Answer) }).safeParse(body).data?.objects;

      const transferRest = async (): Promise<void> => {
        for (let file; (file = batch.shift());) {
          const { oid } = file;
          const answer = answers?.find((each) => each.oid === oid);
          if (!answer) throw fault('publish_failed', server, 'did not answer as one does');
          await transfer(file, answer, server);
        }
      };
      // All are awaited, so that none goes on writing after a failure.
      const results = await Promise.allSettled(Array.from({ length: TRANSFERS_AT_ONCE }, transferRest));
      for (const result of results) if (result.status === 'rejected') throw result.reason;
    }
  }

  async #post(server: Endpoint, action: Endpoint, json: object): Promise<unknown> {
    const headers = { accept: MEDIA_TYPE, 'content-type': MEDIA_TYPE };
    const post = { method: 'POST', headers, body: JSON.stringify(json) };
    return this.#json(server, await this.#send(server, action, post, ANSWER_TIMEOUT_MS));
  }

  /** The credential goes only to the server itself. A file's storage has a header of its own. */
  async #send(
    server: Endpoint,
    action: Endpoint,
    init: RequestInit,
    timeoutMs: number,
    redirects = 0,
  ): Promise<Response> {
    const [url, home] = [new URL(action.href), new URL(server.href)];
    if (!mayTransferWith(url, home)) {
      throw fault('publish_failed', server, `names ${url.origin} for a file, which is not encrypted`);
    }
    const headers = new Headers(init.headers);
    const own = url.origin === home.origin ? server.header : undefined;
    const signal = AbortSignal.any([this.signal, awakeTimeout(timeoutMs)]);
    const send = async (): Promise<Response> => {
      for (const [name, value] of Object.entries({ ...own, ...action.header })) {
        // Gitea asks for chunks, which `fetch` decides on by itself.
        if (!/^(transfer-encoding|content-length)$/i.test(name)) headers.set(name, value);
      }
      return fetchOutside(url, { ...init, headers: Object.fromEntries(headers), redirect: 'manual', signal });
    };
    const response = await send().catch((error: unknown) => this.#blame(server, error));
    if (response.ok) return response;

    const { status } = response;
    const location = status < 400 && response.headers.get('location');
    if (location && URL.canParse(location, url.href) && redirects < MAX_REDIRECTS) {
      await response.body?.cancel();
      const next = new URL(location, url);
      const header = next.origin === url.origin ? action.header : undefined;
      return this.#send(server, { href: next.href, header }, init, timeoutMs, redirects + 1);
    }
    const said = z.object({ message: z.string() }).safeParse(await this.#json(server, response)).data;
    const code = status >= 500 || status === 429 ? 'repo_unreachable' : 'publish_failed';
    throw fault(code, server, `answered ${status}${said ? `: ${said.message}` : ''}`);
  }

  async #json(server: Endpoint, response: Response): Promise<unknown> {
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of this.#read(server, response)) {
      if ((size += chunk.length) > MAX_ANSWER_BYTES) return undefined;
      chunks.push(chunk);
    }
    return parseJson(Buffer.concat(chunks).toString());
  }

  async *#read(server: Endpoint, response: Response): AsyncGenerator<Uint8Array> {
    try {
      if (response.body) yield* response.body as AsyncIterable<Uint8Array>;
    } catch (error) {
      this.#blame(server, error);
    }
  }

  #blame(server: Endpoint, error: unknown): never {
    this.signal.throwIfAborted();
    throw fault('repo_unreachable', server, `could not be reached: ${messageOf(rootCauseOf(error))}`);
  }
}

/** Plain HTTP would let a server point the worker at the services of its own network. */
export function mayTransferWith(url: URL, server: URL): boolean {
  return url.protocol === 'https:' || url.origin === server.origin;
}

function fault(code: 'repo_unreachable' | 'publish_failed', server: Endpoint, what: string): RunFault {
  return new RunFault(
    code,
    `The LFS server at ${new URL(server.href).origin} ${shorten(storable(what), 300)}`,
  );
}
