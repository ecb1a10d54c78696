import { EventEmitter, once } from 'node:events';
import { createInterface } from 'node:readline';

export type Report = (line: string) => void;
export type Progress = (line: string) => unknown;

/** Docker reports a failure inside a successful response, as `error`. */
interface EngineMessage {
  stream?: string;
  status?: string;
  id?: string;
  error?: string;
}

export async function* engineMessages(input: NodeJS.ReadableStream): AsyncGenerator<EngineMessage> {
  for await (const line of createInterface({ input, crlfDelay: Infinity })) {
    if (!line) continue;
    const { errorDetail, ...message } = JSON.parse(line) as EngineMessage & {
      errorDetail?: { message?: string };
    };
    // The API has deprecated `error` for `errorDetail`.
    yield errorDetail ? { error: errorDetail.message ?? JSON.stringify(errorDetail), ...message } : message;
  }
}

/** A build or pull that goes on even if nobody waits for it. Each follower gets all of its lines, from the first. */
export class SharedWork {
  readonly #lines: string[] = [];
  readonly #news = new EventEmitter().setMaxListeners(0);
  readonly #result: Promise<void>;
  #hasEnded = false;

  constructor(work: (report: Report) => Promise<void>) {
    this.#result = work((line) => {
      this.#lines.push(line);
      this.#news.emit('news');
    });
    const end = (): void => {
      this.#hasEnded = true;
      this.#news.emit('news');
    };
    this.#result.then(end, end);
  }

  async follow(progress: Progress, signal?: AbortSignal): Promise<void> {
    for (let heard = 0; ;) {
      signal?.throwIfAborted();
      const line = this.#lines[heard];
      if (line !== undefined) {
        heard++;
        await progress(line);
      } else if (this.#hasEnded) {
        return this.#result;
      } else {
        await once(this.#news, 'news', { signal });
      }
    }
  }
}
