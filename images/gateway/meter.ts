import { extractUsage, findProvider } from '@pydantic/genai-prices';
import { createParser } from 'eventsource-parser';
import { isRecord, parseJson } from '../../domain/common/json';
import { MB, shorten } from '../../domain/common/text';
import type { Dialect } from './model-routes';
import type { Counts, MeterReading, ServiceTerms } from './prices';
import { errorIn, isOutput, replyIn } from './reply-events';

const EXTRACTORS: Record<Dialect, [providerId: string, flavor?: string]> = {
  anthropic: ['anthropic'],
  chat: ['openai', 'chat'],
  responses: ['openai', 'responses'],
  google: ['google'],
};

export const MAX_MODEL_NAME = 200;
const MAX_PLAIN_REPLY = 16 * MB;
const BYTES_PER_TOKEN = 4;
/** A model can nest a tool call's input deeply enough to overflow the stack. */
const MAX_DEPTH = 32;
/** The fields in which the dialects put a model's output. */
const WRITTEN = new Set([
  'text',
  'content',
  'delta',
  'thinking',
  'reasoning_content',
  'partial_json',
  'arguments',
]);

/** Reads a reply as it passes: its token counts, and whether it has failed. */
export class Meter {
  /** An error that the provider reported inside the reply, whose status said that all was well. */
  error?: Record<string, unknown>;
  /** The model has begun its answer. */
  hasOutput = false;

  readonly #decoder = new TextDecoder();
  readonly #events = createParser({ onEvent: ({ data }) => this.read(parseJson(data)) });
  readonly #reported: Record<string, unknown> = {};
  #plain = '';
  #written = 0;
  #isFinal = false;
  #searches = 0;
  #tier: unknown;
  #model?: string;

  constructor(
    private readonly dialect: Dialect,
    private readonly requestBytes: number,
  ) {}

  push(chunk: Buffer, { isStream }: { isStream: boolean }): void {
    const text = this.#decoder.decode(chunk, { stream: true });
    if (isStream) this.#events.feed(text);
    else if (this.#plain.length < MAX_PLAIN_REPLY) this.#plain += text;
  }

  /** A reply that is no stream can be read only now. */
  end(): MeterReading | undefined {
    for (const part of [parseJson(this.#plain)].flat()) this.read(part);
    this.#plain = '';
    return this.soFar();
  }

  /**
   * A reply that is cut off, or a server that does not count, still costs money. Its tokens are estimated.
   * Undefined for one that failed before any output.
   */
  soFar(): MeterReading | undefined {
    const counts = this.#extract(this.#reported);
    const facts = { terms: this.#terms(), responseModel: this.#model };
    if (counts && this.#isFinal) {
      if (this.#searches > 0) counts.web_searches = this.#searches;
      return { counts, estimated: false, ...facts, steps: this.#steps() };
    }
    if (this.error && !this.hasOutput) return undefined;

    const input = counts?.input_tokens ?? Math.ceil(this.requestBytes / BYTES_PER_TOKEN);
    const output = Math.max(counts?.output_tokens ?? 0, Math.ceil(this.#written / BYTES_PER_TOKEN));
    return { counts: { ...counts, input_tokens: input, output_tokens: output }, estimated: true, ...facts };
  }

  /** One event, of a stream that the meter does not parse itself. */
  read(event: unknown): void {
    if (!isRecord(event)) return;
    const error = errorIn(event);
    this.error = error ?? this.error;
    this.hasOutput ||= !error && isOutput(event);
    this.#written += writtenIn(event);
    this.#searches = Math.max(this.#searches, googleSearchesIn(event));
    const reply = replyIn(event);
    this.#tier = reply.service_tier ?? this.#tier;
    const model = reply.model ?? reply.modelVersion;
    if (typeof model === 'string') this.#model = shorten(model, MAX_MODEL_NAME);
    const usage = [reply.usage, reply.usageMetadata].find(isRecord);
    if (!usage) return;
    // Counts are totals so far. Anthropic gives the input first, and some servers repeat it as zero.
    for (const [name, count] of Object.entries(usage)) {
      if (count !== null && (count !== 0 || !(name in this.#reported))) this.#reported[name] = count;
    }
    const lacksOutput = this.dialect === 'google' && !('candidatesTokenCount' in usage);
    this.#isFinal = event.type !== 'message_start' && !lacksOutput;
  }

  /** Anthropic's `service_tier` is capacity that was paid for ahead, so only its `speed` counts. */
  #terms(): ServiceTerms | undefined {
    const { speed, serviceTier, inference_geo: region } = this.#reported;
    const tier = speed ?? serviceTier ?? this.#tier;
    return (tier ?? region) ? { tier: nameOf(tier), region: nameOf(region) } : undefined;
  }

  #steps(): MeterReading['steps'] {
    const { iterations } = this.#reported;
    const steps = (Array.isArray(iterations) ? iterations : []).filter(isRecord).flatMap((usage) => {
      const counts = this.#extract(usage);
      return counts ? { counts, model: nameOf(usage.model) } : [];
    });
    return steps.length > 0 ? steps : undefined;
  }

  #extract(usage: Record<string, unknown>): Counts | undefined {
    const [providerId, flavor] = EXTRACTORS[this.dialect];
    const provider = findProvider({ providerId });
    try {
      return provider && extractUsage(provider, { usage, usageMetadata: usage }, flavor).usage;
    } catch {
      return undefined;
    }
  }
}

function nameOf(value: unknown): string | undefined {
  return typeof value === 'string' ? value.toLowerCase() : undefined;
}

/** Google bills for each query, and leaves them out of its counts. */
function googleSearchesIn({ candidates }: Record<string, unknown>): number {
  return [candidates]
    .flat()
    .filter(isRecord)
    .map(({ groundingMetadata }) => groundingMetadata)
    .filter(isRecord)
    .flatMap(({ webSearchQueries }) => webSearchQueries ?? []).length;
}

function writtenIn(value: object, depth = 0): number {
  if (depth > MAX_DEPTH) return 0;
  return Object.entries(value).reduce((sum, [key, part]: [string, unknown]) => {
    if (typeof part === 'string') return sum + (WRITTEN.has(key) ? part.length : 0);
    return sum + (typeof part === 'object' && part !== null ? writtenIn(part, depth + 1) : 0);
  }, 0);
}
