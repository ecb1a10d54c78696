import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';

const RETRY_MS = 500;
const LOOK_MS = 2000;

/** Asks until the API answers, and writes down what it was promised. */
export class User {
  /** The ending that each accepted run should have, by its id. */
  accepted = new Map();
  decisions = [];
  messages = [];
  batches = [];
  retries = 0;

  #api;
  #signal;

  constructor(api, signal) {
    this.#api = api;
    this.#signal = signal;
  }

  get = async (path) => bodyOf(await this.#insist('GET', path));
  post = async (path, body?, headers?) => bodyOf(await this.#insist('POST', path, body, headers));

  /** For what has a name and takes no key. */
  async create(path, body) {
    const answer = await this.#insist('POST', path, body);
    if (!answer.isRetry || answer.status !== 409) return bodyOf(answer);
    return (await this.get(`${path}?limit=200`)).items.find(({ name }) => name === body.name);
  }

  async start(path, ending, body?) {
    const headers = { 'idempotency-key': randomUUID() };
    const run = await this.post(path, body, headers);
    this.accepted.set(run.id, ending);
    // As if that answer had been lost. A second run would be one that nobody asked for.
    await this.post(path, body, headers);
    return run;
  }

  /** A run that has ended otherwise refuses, and the checker judges that ending. */
  async cancel(run) {
    const answer = await this.#insist('POST', `/runs/${run.id}/cancel`);
    if (answer.status !== 409) bodyOf(answer);
  }

  /** Once it is acknowledged, a decision is never sent again. */
  async decide(run, choice, more = {}) {
    const decision = { choice, comment: randomUUID() };
    const answer = await this.#insist('POST', `/runs/${run.id}/decision`, { ...decision, ...more });
    const wasRecorded = answer.isRetry && answer.body.detail?.includes(`has already decided: ${choice}`);
    if (!wasRecorded) bodyOf(answer);
    this.decisions.push({ runId: run.id, ...decision });
  }

  /** Its text is like no other, so that the checker can count it in the model's requests. */
  async tell(run, more = {}) {
    const body = { text: `Note ${randomUUID()}`, ...more };
    const send = this.post.bind(null, `/runs/${run.id}/messages`, body, { 'idempotency-key': randomUUID() });
    const { runId } = await send();
    this.messages.push({ runId, text: body.text });
    if (runId !== run.id) this.accepted.set(runId, { status: 'succeeded', files: 0, agent: 'claude' });
    // As if that answer had been lost.
    await send();
  }

  /** Reads until `pick` finds something. */
  async watch(path, pick) {
    for (; ; await this.pause(LOOK_MS)) {
      const found = pick(await this.get(path));
      if (found) return found;
    }
  }

  pause = (ms) => delay(ms, undefined, { signal: this.#signal });

  async #insist(method, path, body?, headers?) {
    for (let isRetry = false; ; isRetry = true) {
      const answer = await this.#api.send(method, path, body, headers).catch(() => undefined);
      if (answer?.status < 500) return { ...answer, isRetry };
      this.retries++;
      await this.pause(RETRY_MS);
    }
  }
}

function bodyOf({ status, body }) {
  if (status >= 300) throw new Error(`The API refused with ${status}: ${body.detail}`);
  return body;
}
