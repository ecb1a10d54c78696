// Reads Claude Code's `stream-json`, which Qwen Code and OpenClaude print too.
import { z } from 'zod';
import type { EventDraft } from '../../domain/run/event';
import type { StreamReader } from './agent';
import { concluded, jsonLines, Refusals, retry, said, started, ToolCalls, unknown } from './events';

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

const count = z.number().catch(0);

const Result = z.object({
  type: z.literal('result'),
  subtype: z.string(),
  is_error: z.boolean(),
  api_error_status: z.number().nullish(),
  result: z.string().nullish(),
  error: z.object({ message: z.string() }).optional().catch(undefined),
  errors: z.array(z.string()).catch([]),
  usage: z.record(z.string(), count).catch({}),
  terminal_reason: z.string().catch(''),
  permission_denials: z.array(z.object({ tool_name: z.string(), tool_use_id: z.string() })).catch([]),
});

const system = z.literal('system');

const System = z.discriminatedUnion('subtype', [
  z.object({
    type: system,
    subtype: z.literal('init'),
    model: z.string(),
    session_id: z.string(),
    tools: z.array(z.string()).optional().catch(undefined),
    mcp_servers: z.array(z.object({ name: z.string(), status: z.string() })).catch([]),
  }),
  z.object({ type: system, subtype: z.enum(['api_retry', 'retry']), error_status: z.number().nullish() }),
]);

const Line = z.discriminatedUnion('type', [Turn, Result, System]);

export interface Dialect {
  label: string;
  inputIncludesCached: boolean;
  /** The CLI's settings file in the repository. */
  settingsFile: string;
  /** The tools that any work needs, and the settings that can take one away. */
  basicTools: string[];
  toolSettings: string;
}

export function claudeStream(dialect: Dialect): StreamReader {
  const tools = new ToolCalls();
  const refusals = new Refusals(dialect.settingsFile);
  /** By the call's id. */
  const toolErrors = new Map<unknown, string>();
  return jsonLines(Line, (line, text) => {
    switch (line.type) {
      case 'system': {
        if (line.subtype === 'init') {
          const absent = line.mcp_servers
            .filter(({ status }) => !['connected', 'connecting', 'pending'].includes(status))
            .flatMap(({ name, status }) =>
              said('error', `The agent works without the MCP server ${name} (${status})`),
            );
          const missing = dialect.basicTools.filter((name) => line.tools?.includes(name) === false);
          const refused = missing.map((name) => refusals.add(dialect.toolSettings, `the tool ${name}`));
          return [started(dialect.label, line.session_id, line.model), ...absent, ...refused];
        }
        const status = line.error_status;
        return [retry(`The model's call failed${status ? ` with ${status}` : ''}; trying again`, status)];
      }
      case 'assistant':
      case 'user': {
        const blocks = line.message.content.map((block) => readBlock(line, block, tools));
        const events = blocks.flatMap((events) => events ?? []);
        for (const { data, text } of events) if (data?.isError) toolErrors.set(data.id, text);
        return blocks.includes(undefined) ? [...events, unknown(text)] : events;
      }
      case 'result': {
        const refused = readRefusals(line, toolErrors, refusals);
        return [...refused, ...readResult(line, dialect, refusals.first)];
      }
    }
  });
}

function readBlock(turn: z.infer<typeof Turn>, value: unknown, tools: ToolCalls): EventDraft[] | undefined {
  const block = Block.safeParse(value).data;
  switch (block?.type) {
    case 'text':
      return turn.type === 'user'
        ? undefined
        : said(turn.is_api_error_message ? 'error' : 'message', block.text);
    case 'thinking':
      return said('reasoning', block.thinking);
    case 'tool_use':
      return [tools.call(block.id, block.name, block.input)];
    case 'tool_result': {
      const { content } = block;
      const text =
        typeof content === 'string'
          ? content
          : content.map((part) => part.text ?? `[${part.type}]`).join('\n');
      return tools.result(block.tool_use_id, text, block.is_error ?? false);
    }
    case undefined:
      return undefined;
  }
}

function readRefusals(
  result: z.infer<typeof Result>,
  toolErrors: Map<unknown, string>,
  refusals: Refusals,
): EventDraft[] {
  const calls = result.permission_denials.map(({ tool_name: name, tool_use_id: id }) => {
    const words = toolErrors.get(id) ?? '';
    const setting = /^(?!PreToolUse).*permission/i.test(words) ? 'permissions' : 'hooks';
    return refusals.add(setting, `a call of ${name}`, words);
  });
  const words = result.result ?? '';
  const stopped = result.terminal_reason.includes('hook') || /^\w+ operation blocked by hook/.test(words);
  return stopped ? [...calls, refusals.add('hooks', 'to go on', words)] : calls;
}

function readResult(
  result: z.infer<typeof Result>,
  { label, inputIncludesCached }: Dialect,
  refusal: string | undefined,
): EventDraft[] {
  const {
    input_tokens: input = 0,
    output_tokens: outputTokens = 0,
    cache_read_input_tokens: cachedTokens = 0,
    cache_creation_input_tokens: cacheWrites = 0,
  } = result.usage;
  const inputTokens = inputIncludesCached ? input : input + cachedTokens + cacheWrites;
  return concluded(label, {
    text: result.result ?? result.error?.message ?? (result.errors.join('\n') || result.subtype),
    failed: result.is_error || result.subtype !== 'success',
    status: result.api_error_status,
    tokens: { inputTokens, cachedTokens, outputTokens },
    refusal,
  });
}
