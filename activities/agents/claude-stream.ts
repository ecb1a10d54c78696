// Reads Claude Code's `stream-json`. Only the fields that are used are described, so new ones do no harm.
import { z } from 'zod';
import type { EventDraft } from '../../domain/event';
import { parseJson } from '../../domain/json';
import type { AgentReport } from '../../domain/verdict';
import { classifyModelError } from './model-errors';

const Block = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({ type: z.literal('thinking'), thinking: z.string() }),
  z.object({
    type: z.literal('tool_use'),
    id: z.string(),
    name: z.string(),
    input: z.record(z.string(), z.unknown()),
  }),
  z.object({
    type: z.literal('tool_result'),
    tool_use_id: z.string(),
    is_error: z.boolean().nullish(),
    content: z
      .union([z.string(), z.array(z.object({ type: z.string(), text: z.string().optional() }))])
      .default(''),
  }),
]);

const Turn = z.object({
  type: z.enum(['assistant', 'user']),
  is_api_error_message: z.boolean().nullish(),
  message: z.object({ content: z.array(z.unknown()) }),
});

const tokens = z.number().catch(0);

const Result = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  api_error_status: z.number().nullish(),
  result: z.string().nullish(),
  errors: z.array(z.string()).catch([]),
  total_cost_usd: z.number().nonnegative().nullable().catch(null),
  usage: z
    .object({
      input_tokens: tokens,
      output_tokens: tokens,
      cache_read_input_tokens: tokens,
      cache_creation_input_tokens: tokens,
    })
    .prefault({
      input_tokens: 0,
      output_tokens: 0,
      cache_read_input_tokens: 0,
      cache_creation_input_tokens: 0,
    }),
});

const System = z.discriminatedUnion('subtype', [
  z.object({
    type: z.literal('system'),
    subtype: z.literal('init'),
    model: z.string(),
    session_id: z.string(),
  }),
  z.object({
    type: z.literal('system'),
    subtype: z.literal('api_retry'),
    attempt: z.number(),
    max_retries: z.number(),
    error_status: z.number().nullish(),
  }),
]);

const StreamLine = z.discriminatedUnion('type', [Turn, Result, System]);

export function readClaudeLine(text: string): EventDraft[] {
  const line = StreamLine.safeParse(parseJson(text)).data;
  const unknown: EventDraft = { type: 'debug', text };
  switch (line?.type) {
    case 'system':
      return [readSystem(line)];
    case 'assistant':
    case 'user': {
      const events = line.message.content.map((block) => readBlock(line, Block.safeParse(block).data));
      const known = events.filter((event) => event !== undefined);
      return known.length < events.length ? [...known, unknown] : known;
    }
    case 'result':
      return readResult(line);
    case undefined:
      return [unknown];
  }
}

function readSystem(line: z.infer<typeof System>): EventDraft {
  if (line.subtype === 'init') {
    return {
      type: 'lifecycle',
      text: `Claude Code started on ${line.model}`,
      data: { model: line.model, sessionId: line.session_id },
    };
  }
  const { attempt, max_retries: maxRetries, error_status: status = null } = line;
  const cause = status ? `answered ${status}` : 'did not answer';
  return {
    type: 'retry',
    text: `The model ${cause}; retry ${attempt} of ${maxRetries}`,
    data: { attempt, status },
  };
}

function readBlock(
  turn: z.infer<typeof Turn>,
  block: z.infer<typeof Block> | undefined,
): EventDraft | undefined {
  switch (block?.type) {
    case 'text':
      return turn.type === 'user'
        ? undefined
        : { type: turn.is_api_error_message ? 'error' : 'message', text: block.text };
    case 'thinking':
      return { type: 'reasoning', text: block.thinking };
    case 'tool_use': {
      const { id, name, input } = block;
      const subject = [input.command, input.file_path, input.pattern, input.description].find(
        (value) => typeof value === 'string',
      );
      return { type: 'tool_call', text: subject ? `${name} ${subject}` : name, data: { id, name, input } };
    }
    case 'tool_result': {
      const { content } = block;
      const text =
        typeof content === 'string'
          ? content
          : content.map((part) => part.text ?? `[${part.type}]`).join('\n');
      return { type: 'tool_result', text, data: { id: block.tool_use_id, isError: block.is_error ?? false } };
    }
    case undefined:
      return undefined;
  }
}

function readResult(result: z.infer<typeof Result>): EventDraft[] {
  const { usage } = result;
  const cachedTokens = usage.cache_read_input_tokens;
  const inputTokens = usage.input_tokens + usage.cache_creation_input_tokens + cachedTokens;
  const outputTokens = usage.output_tokens;
  const text = result.result ?? (result.errors.join('\n') || result.subtype);

  const flagged = result.is_error || result.subtype !== 'success';
  // Every flag can say success over an error. An answer that merely quotes one has used tokens.
  const disguised =
    inputTokens + outputTokens === 0 && /^(Failed to authenticate|Invalid API key|API Error)/.test(text);
  const report: AgentReport = {
    failureCode: flagged || disguised ? classifyModelError(text, result.api_error_status) : null,
    costUsd: result.total_cost_usd,
  };

  return [
    {
      type: 'usage',
      text: `${inputTokens} tokens in, ${outputTokens} out`,
      data: { inputTokens, cachedTokens, outputTokens },
    },
    { type: 'result', text, data: report },
  ];
}
