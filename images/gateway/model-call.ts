import type { IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { objectionTo } from '../../domain/admission';
import { awakeMs } from '../../domain/awake-time';
import { isInterruption } from '../../domain/failure';
import type { Halt, ModelGrant } from '../../domain/gateway';
import { messageOf } from '../../domain/text';
import type { Account } from './account';
import { Meter } from './meter';
import type { Dialect } from './model-routes';
import { costOf } from './prices';
import { refuse } from './refuse';
import { type Diagnosis, diagnose, type Rejection } from './rejection';
import { type Call, forwardable, send, withoutKey } from './upstream';

/** Long enough for a worker to restart, and shorter than any agent waits for a reply. */
const HOLD_MS = 4 * 60_000;
const HOLD_POLL_MS = 100;
const MAX_BACKOFF_MS = 15_000;

/**
 * One call that costs money: admitted by the budgets, tried until the provider answers, and metered.
 * The gateway retries in the agent's place, so that all agents are equally patient and fail with the same codes.
 */
export class ModelCall {
  constructor(
    private readonly account: Account,
    private readonly grant: ModelGrant,
    private readonly call: Call & { model: string; dialect: Dialect },
    private readonly response: ServerResponse,
    /** The agent has hung up. */
    private readonly signal: AbortSignal,
  ) {}

  async serve(): Promise<void> {
    for (let tries = 0; ; tries++) {
      const halt = await this.#awaitAdmission();
      if (halt) return this.#halt(halt);
      const rejection = await this.#try();
      if (!rejection) return;

      const diagnosis = diagnose(rejection, Date.now());
      const { code, cause, retryAt } = diagnosis;
      // An agent can mend the rest itself, as by shortening its context.
      if (!isInterruption(code)) return this.#pass(rejection);
      const waitMs = this.#waitBeforeRetry(diagnosis, rejection, tries);
      if (waitMs === undefined) {
        const nextStep =
          code === 'auth'
            ? `Store a valid key with \`runtree secret set ${this.grant.secret}\`, then follow the run up or restart the task.`
            : undefined;
        return this.#halt({
          code,
          cause,
          nextStep,
          retryAt: retryAt ? new Date(retryAt).toISOString() : undefined,
        });
      }
      this.account.note({
        kind: 'retry',
        status: rejection.status,
        text: `${cause} (trying again in ${Math.ceil(waitMs / 1000)} s)`,
      });
      await delay(waitMs, undefined, { signal: this.signal });
    }
  }

  async #awaitAdmission(): Promise<Halt | undefined> {
    const {
      account,
      grant,
      call: { model },
    } = this;
    const priced = costOf({}, model, grant) !== null;
    for (const deadline = awakeMs() + HOLD_MS; !account.halt;) {
      const changed = account.allowance();
      const allowance = changed === undefined ? grant.allowance : changed;
      const objection = objectionTo(
        { model, priced },
        { budget: grant.budget, allowance, spent: account.spent },
      );
      if (!objection) return undefined;
      const { final, ...halt } = objection;
      if (final || awakeMs() > deadline) return halt;
      await delay(HOLD_POLL_MS, undefined, { signal: this.signal });
    }
    return account.halt;
  }

  /** Returns nothing once the agent has its answer. */
  async #try(): Promise<Rejection | undefined> {
    const meter = new Meter(this.call.dialect, this.call.body.length);
    let reply: IncomingMessage;
    this.signal.throwIfAborted();
    try {
      reply = await send(this.grant, this.call, this.signal);
    } catch (error) {
      if (!this.signal.aborted) return { status: null, headers: {}, body: messageOf(error) };
      // The provider has read the prompt, whoever waits for the answer.
      this.#charge(meter);
      return undefined;
    }

    const { statusCode: status = 502 } = reply;
    const headers = forwardable(reply.headers, this.grant);
    if (status >= 300) {
      return { status, headers, body: withoutKey(await text(reply).catch(messageOf), this.grant) };
    }

    this.account.failingSince = undefined;
    const isStream = headers['content-type']?.includes('event-stream') ?? false;
    const relayed = pipeline(reply, this.response.writeHead(status, headers), { end: false });
    reply.on('data', (chunk: Buffer) => meter.push(chunk, { isStream }));
    // Charged before the reply ends, so that the agent's next call is judged on the new total.
    await relayed.finally(() => this.#charge(meter));
    this.response.end();
    return undefined;
  }

  /** Undefined if another try is of no use, or would come too late. */
  #waitBeforeRetry({ code, retryAt }: Diagnosis, { headers }: Rejection, tries: number): number | undefined {
    if (code === 'auth' || code === 'quota' || headers['x-should-retry'] === 'false') return undefined;
    const now = awakeMs();
    const patienceMs = (this.account.failingSince ??= now) + this.grant.retrySeconds * 1000 - now;
    const backoffMs = Math.min(1000 * 2 ** tries, MAX_BACKOFF_MS);
    const waitMs = retryAt ? Math.max(retryAt - Date.now(), backoffMs / 2) : backoffMs;
    return waitMs <= patienceMs ? waitMs : undefined;
  }

  #charge(meter: Meter): void {
    const { model } = this.call;
    const reading = meter.end();
    if (!reading) return;
    const { counts, estimated } = reading;
    const whole = (count = 0): number => Math.max(Math.round(count), 0);
    const usage = {
      calls: 1,
      inputTokens: whole(counts.input_tokens),
      cachedTokens: whole(counts.cache_read_tokens),
      outputTokens: whole(counts.output_tokens),
    };
    this.account.note({ kind: 'call', model, usage, costUsd: costOf(counts, model, this.grant), estimated });
  }

  #pass({ status, headers, body }: Rejection): void {
    this.response.writeHead(status ?? 502, headers).end(body);
  }

  /** The runner learns of it, and stops the agent. */
  #halt({ code, cause, nextStep, retryAt }: Halt): void {
    this.account.note({ kind: 'halt', code, cause, nextStep, retryAt });
    refuse(this.response, 400, `Runtree has stopped this run. ${cause}`);
  }
}
