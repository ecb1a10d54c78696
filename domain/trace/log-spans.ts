// The spans below a sandbox's run: its waits, its model calls and its tool calls.
import type { Cloud } from '../agent/cloud';
import { isFinal, type RunStatus } from '../run/status';
import { providerNameOf, type TracedRun } from './run-span';
import { idsInRun, ifName, type Span, spanName } from './span';

interface ModelCall {
  model: string;
  /** A gateway from release 0.1 has not noted it. */
  startedAt?: string;
  responseModel?: string;
  cloud?: Cloud;
  inputTokens?: number;
  cachedTokens?: number;
  cacheWriteTokens?: number;
  outputTokens?: number;
  costUsd?: number | null;
  estimated?: boolean;
  errorCode?: string;
  status?: number | null;
}

/** All that is read of a log: no event's text, and no tool's input. */
export type TracedEvent = { seq: number; at: Date } & (
  | { type: 'status'; data: { status: RunStatus } }
  | { type: 'tool_call'; data: { id: string; name: string } }
  | { type: 'tool_result'; data: { id: string; isError: boolean } }
  | { type: 'model_call'; data: ModelCall }
);

type EventOf<Type> = Extract<TracedEvent, { type: Type }>;

/** An agent can print any number of calls that never end. */
const MAX_OPEN_TOOL_CALLS = 200;

/** Takes a log's events in order, and gives the spans that each one ends. The same log always gives the same spans. */
export class LogSpans {
  #wait?: EventOf<'status'>;
  readonly #toolCalls = new Map<string, EventOf<'tool_call'>>();

  constructor(private readonly run: TracedRun) {}

  read(event: TracedEvent): Span[] {
    switch (event.type) {
      case 'status':
        return this.#changeStatus(event);
      case 'model_call':
        return [this.#modelCall(event)];
      case 'tool_call': {
        const { id } = event.data;
        const [oldest = id] = this.#toolCalls.keys();
        const givenUp = this.#toolCalls.size >= MAX_OPEN_TOOL_CALLS && !this.#toolCalls.has(id) ? oldest : id;
        const spans = this.#endToolCall(givenUp, event, 'no_result');
        this.#toolCalls.set(id, event);
        return spans;
      }
      case 'tool_result':
        return this.#endToolCall(event.data.id, event, event.data.isError ? 'tool_error' : undefined);
    }
  }

  #changeStatus(event: EventOf<'status'>): Span[] {
    const { status } = event.data;
    const wait = this.#wait;
    this.#wait = status === 'running' || isFinal(status) ? undefined : event;
    const cutOff = [...this.#toolCalls.keys()].flatMap((id) => this.#endToolCall(id, event, 'no_result'));
    return wait
      ? [{ ...this.#between(wait, event), name: wait.data.status, attributes: {} }, ...cutOff]
      : cutOff;
  }

  #endToolCall(id: string, end: TracedEvent, errorType: string | undefined): Span[] {
    const call = this.#toolCalls.get(id);
    if (!call) return [];
    this.#toolCalls.delete(id);
    const tool = ifName(call.data.name);
    const attributes = {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': tool,
      'gen_ai.tool.call.id': ifName(id),
    };
    return [{ ...this.#between(call, end), name: spanName('execute_tool', tool), errorType, attributes }];
  }

  /** Kept within the run's own span, since the times come from several clocks, and some from the sandbox. */
  #between(start: TracedEvent, end: TracedEvent): Omit<Span, 'name' | 'attributes'> {
    const { createdAt, finishedAt } = this.run;
    const within = ({ at }: TracedEvent): number => Math.min(Math.max(+at, +createdAt), +finishedAt);
    const startMs = within(start);
    return { ...idsInRun(this.run, start.seq), startMs, endMs: Math.max(within(end), startMs) };
  }

  #modelCall({ seq, at, data: call }: EventOf<'model_call'>): Span {
    const provider = providerNameOf(this.run, call.cloud);
    const operation = provider === 'gcp.gemini' ? 'generate_content' : 'chat';
    const model = ifName(call.model);
    return {
      ...idsInRun(this.run, seq),
      name: spanName(operation, model),
      isClient: true,
      startMs: Date.parse(call.startedAt ?? '') || +at,
      endMs: +at,
      errorType: call.errorCode,
      attributes: {
        'gen_ai.operation.name': operation,
        'gen_ai.provider.name': provider,
        'gen_ai.request.model': model,
        'gen_ai.response.model': ifName(call.responseModel),
        // The conventions count the cache's tokens as part of the input, as the gateway does.
        'gen_ai.usage.input_tokens': call.inputTokens,
        'gen_ai.usage.cache_read.input_tokens': call.cachedTokens,
        'gen_ai.usage.cache_write.input_tokens': call.cacheWriteTokens,
        // The former name of the same count, by which many services still price a call.
        'gen_ai.usage.cache_creation.input_tokens': call.cacheWriteTokens,
        'gen_ai.usage.output_tokens': call.outputTokens,
        'http.response.status_code': call.status,
        'runtree.call.cost_usd': call.costUsd,
        'runtree.call.estimated': call.estimated || undefined,
      },
    };
  }
}
