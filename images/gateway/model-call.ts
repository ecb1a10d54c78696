import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { checkBudgets } from '../../domain/usage/admission';
import { awakeMs } from '../../domain/common/awake-time';
import { isInterruption } from '../../domain/run/failure';
import type { Halt, MeteredCall, ModelGrant } from '../../domain/network/gateway';
import { MB, messageOf } from '../../domain/common/text';
import { NoAccessToken } from './clouds/access-tokens';
import { eventReader } from './clouds/event-stream';
import type { RunState } from './run-state';
import { Meter } from './meter';
import type { Dialect } from './model-routes';
import { costOf, meteredCall, type MeterReading } from './prices';
import { refuse } from './refuse';
import { type Diagnosis, diagnose, nextStepAfter, type Rejection } from './rejection';
import { type Call, forwardable, send, withoutKey } from './upstream';

/** Long enough for a worker to restart, and shorter than any agent waits for a reply. */
const HOLD_MS = 4 * 60_000;
const HOLD_POLL_MS = 100;
const MAX_BACKOFF_MS = 15_000;
/** Past these, a reply is passed on without output, so that a provider's keep-alives reach the agent. */
const MAX_KEPT_MS = 45_000;
const MAX_KEPT_BYTES = 4 * MB;
const TRACK_EVERY_MS = 1000;

/**
 * One call that costs money: admitted by the budgets, tried until the provider answers, and metered.
 * The gateway retries in the agent's place, so that all agents wait equally long and fail with the same codes.
 */
export class ModelCall {
  constructor(
    private readonly state: RunState,
    private readonly grant: ModelGrant,
    private readonly call: Call & { model: string; dialect: Dialect },
    private readonly response: ServerResponse,
    /** Aborts when the agent hangs up. */
    private readonly signal: AbortSignal,
  ) {}

  async serve(): Promise<void> {
    const asked = { model: this.call.model, cloud: this.grant.cloud?.provider };
    for (let tries = 0; ; tries++) {
      const halt = await this.#awaitAdmission();
      if (halt) return this.#halt(halt);
      const startedAt = new Date().toISOString();
      const rejection = await this.#try(startedAt);
      if (!rejection) return void this.response.end();

      const diagnosis = diagnose(rejection, Date.now(), asked);
      const { code, cause, retryAt } = diagnosis;
      if (!this.response.headersSent) {
        this.state.note({ kind: 'failed', ...asked, startedAt, status: rejection.status, code });
      }
      // Other errors go to the agent, which may mend them, for example by shortening its context.
      if (!isInterruption(code)) return this.#pass(rejection);
      const waitMs = this.#waitBeforeRetry(diagnosis, rejection, tries);
      if (waitMs === undefined) {
        return this.#halt({
          code,
          cause,
          nextStep: nextStepAfter(rejection, diagnosis, this.grant),
          retryAt: retryAt ? new Date(retryAt).toISOString() : undefined,
        });
      }
      this.state.note({
        kind: 'retry',
        status: rejection.status,
        text: `${cause} (trying again in ${Math.ceil(waitMs / 1000)} s)`,
      });
      await delay(waitMs, undefined, { signal: this.signal });
      // The agent has part of an answer, so it must ask again itself. It does when its connection breaks.
      if (this.response.headersSent) return void this.response.destroy();
    }
  }

  async #awaitAdmission(): Promise<Halt | undefined> {
    const { state, grant } = this;
    const { model } = this.call;
    const call = { model, priced: costOf({}, model, grant) !== null, isPricedByOwner: grant.isPricedByOwner };
    const before = grant.spentBefore ?? { usd: 0, tokens: 0 };
    for (const deadline = awakeMs() + HOLD_MS; !state.halt;) {
      const changed = state.allowance();
      const allowance = changed === undefined ? grant.allowance : changed;
      const spent = { usd: before.usd + state.spent.usd, tokens: before.tokens + state.spent.tokens };
      const objection = checkBudgets(call, { budget: grant.budget, allowance, spent });
      if (!objection) return undefined;
      const { final, ...halt } = objection;
      if (final || awakeMs() > deadline) return halt;
      await delay(HOLD_POLL_MS, undefined, { signal: this.signal });
    }
    return state.halt;
  }

  /** Returns nothing once the agent has its answer, or has hung up. */
  async #try(startedAt: string): Promise<Rejection | undefined> {
    this.signal.throwIfAborted();
    const id = randomUUID();
    const meter = new Meter(this.call.dialect, this.call.body.length);
    const track = (): void => this.state.trackCall(id, this.#priced(meter.soFar(), startedAt));
    let isBilled = false;
    track();
    try {
      const reply = await send(this.grant, this.call, this.signal);
      const { statusCode: status = 502 } = reply;
      const headers = forwardable(reply.headers, this.grant);
      if (status >= 300) {
        return { status, headers, body: withoutKey(await text(reply).catch(messageOf), this.grant) };
      }
      isBilled = true;
      return await this.#relay(reply, { status, headers }, meter, track);
    } catch (error) {
      // The provider bills for the prompt even if the agent has hung up.
      isBilled ||= this.signal.aborted;
      if (this.signal.aborted) return undefined;
      if (this.response.headersSent) throw error;
      const status = error instanceof NoAccessToken ? error.status : null;
      return { status, headers: {}, body: withoutKey(messageOf(error), this.grant) };
    } finally {
      // Before the reply ends, so that the agent's next call is judged on the new total.
      this.state.closeCall(id, isBilled ? this.#priced(meter.end(), startedAt) : undefined);
    }
  }

  /** Providers also report outages inside a reply. So a reply is held until its output begins, and can be retried until then. */
  async #relay(
    reply: IncomingMessage,
    head: { status: number; headers: IncomingHttpHeaders },
    meter: Meter,
    track: () => void,
  ): Promise<Rejection | undefined> {
    const { response, signal } = this;
    const read = await readerFor(meter, head.headers['content-type']);
    const kept: Buffer[] = [];
    const began = Date.now();
    let bytes = 0;
    let trackedAt = 0;

    const interruption = (): Rejection | undefined => {
      // Codex gives up on an overload in the middle of an answer. The other APIs' agents handle that themselves.
      if (!meter.error || (response.headersSent && this.call.dialect !== 'responses')) return undefined;
      const rejection = { ...head, body: withoutKey(JSON.stringify(meter.error), this.grant) };
      return isInterruption(diagnose(rejection, Date.now()).code) ? rejection : undefined;
    };
    const passOn = async (): Promise<void> => {
      if (!response.headersSent) {
        this.state.failingSince = undefined;
        response.writeHead(head.status, head.headers);
      }
      if (!response.write(Buffer.concat(kept.splice(0)))) await once(response, 'drain', { signal });
    };

    for await (const chunk of reply as AsyncIterable<Buffer>) {
      read(chunk);
      const rejection = interruption();
      if (rejection) return rejection;
      if (meter.hasOutput && Date.now() - trackedAt > TRACK_EVERY_MS) {
        track();
        trackedAt = Date.now();
      }
      kept.push(chunk);
      bytes += chunk.length;
      const isOverdue = bytes > MAX_KEPT_BYTES || Date.now() - began > MAX_KEPT_MS;
      if (meter.hasOutput || meter.error || isOverdue) await passOn();
    }
    meter.end();
    const rejection = interruption();
    if (!rejection) await passOn();
    return rejection;
  }

  /** Undefined if another try is of no use, or would come too late. */
  #waitBeforeRetry({ code, retryAt }: Diagnosis, { headers }: Rejection, tries: number): number | undefined {
    if (['auth', 'quota', 'model_unavailable'].includes(code)) return undefined;
    if (headers['x-should-retry'] === 'false') return undefined;
    const now = awakeMs();
    this.state.failingSince ??= now;
    const leftMs = this.state.failingSince + this.grant.retrySeconds * 1000 - now;
    const backoffMs = Math.min(1000 * 2 ** tries, MAX_BACKOFF_MS);
    const waitMs = retryAt ? Math.max(retryAt - Date.now(), backoffMs / 2) : backoffMs;
    return waitMs <= leftMs ? waitMs : undefined;
  }

  #priced(reading: MeterReading | undefined, startedAt: string): MeteredCall | undefined {
    const cloud = this.grant.cloud?.provider;
    return reading && { ...meteredCall(reading, this.call.model, this.grant), cloud, startedAt };
  }

  #pass({ status, headers, body }: Rejection): void {
    // A 429 gets here only for a call that can never succeed. As a 400, the agent does not repeat it.
    this.response.writeHead(status === 429 ? 400 : (status ?? 502), headers).end(body);
  }

  /** The runner sees the halt at its next poll, and stops the agent. */
  #halt({ code, cause, nextStep, retryAt }: Halt): void {
    this.state.note({ kind: 'halt', code, cause, nextStep, retryAt });
    if (this.response.headersSent) this.response.destroy();
    else refuse(this.response, 400, `Runtree has stopped this run. ${cause}`);
  }
}

async function readerFor(meter: Meter, contentType = ''): Promise<(chunk: Buffer) => void> {
  if (!contentType.includes('vnd.amazon.eventstream')) {
    const isStream = contentType.includes('event-stream');
    return (chunk) => meter.push(chunk, { isStream });
  }
  const eventsIn = await eventReader();
  return (chunk) => eventsIn(chunk).forEach((event) => meter.read(event));
}
