// Reads `codex exec --json`.
import { z } from 'zod';
import { AGENTS } from '../../domain/agent/agent';
import type { EventDraft } from '../../domain/run/event';
import type { StreamReader } from './agent';
import {
  concluded,
  fileChange,
  jsonLines,
  retry,
  said,
  started,
  toolCall,
  toolResult,
  unknown,
} from './events';

const { label } = AGENTS.codex;

const Problem = z.object({ message: z.string() });
const step = { id: z.string(), status: z.string() };

const Item = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['agent_message', 'reasoning']), text: z.string() }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({
    type: z.literal('command_execution'),
    ...step,
    command: z.string(),
    aggregated_output: z.string(),
  }),
  z.object({
    type: z.literal('file_change'),
    ...step,
    changes: z.array(z.object({ path: z.string(), kind: z.string() })),
  }),
  z.object({
    type: z.literal('mcp_tool_call'),
    ...step,
    server: z.string(),
    tool: z.string(),
    arguments: z.unknown().optional(),
    result: z
      .object({ content: z.array(z.object({ type: z.string(), text: z.string().optional() })) })
      .nullish(),
    error: Problem.nullish(),
  }),
]);
type Item = z.infer<typeof Item>;

const count = z.number().catch(0);

const Line = z.discriminatedUnion('type', [
  z.object({ type: z.literal('thread.started'), thread_id: z.string() }),
  z.object({ type: z.enum(['item.started', 'item.completed']), item: Item }),
  z.object({ type: z.literal('error'), message: z.string() }),
  z.object({ type: z.literal('turn.failed'), error: Problem }),
  z.object({
    type: z.literal('turn.completed'),
    usage: z.object({ input_tokens: count, cached_input_tokens: count, output_tokens: count }).optional(),
  }),
]);

export function codexStream(): StreamReader {
  let answer = '';
  return jsonLines(Line, (line, text) => {
    switch (line.type) {
      case 'thread.started':
        return [started(label, line.thread_id)];
      case 'item.started':
        return [readCall(line.item) ?? unknown(text)];
      case 'item.completed':
        if (line.item.type === 'agent_message') answer = line.item.text;
        return readOutcome(line.item);
      case 'error':
        return line.message.startsWith('Reconnecting') ? [retry(line.message)] : said('error', line.message);
      case 'turn.failed':
        return concluded(label, { text: line.error.message, failed: true });
      case 'turn.completed': {
        const tokens = line.usage && {
          inputTokens: line.usage.input_tokens,
          cachedTokens: line.usage.cached_input_tokens,
          outputTokens: line.usage.output_tokens,
        };
        return concluded(label, { text: answer, failed: false, tokens });
      }
    }
  });
}

function readCall(item: Item): EventDraft | undefined {
  switch (item.type) {
    case 'command_execution':
      return toolCall(item.id, 'shell', { command: item.command });
    case 'file_change':
      return toolCall(item.id, 'apply_patch', { changes: item.changes });
    case 'mcp_tool_call':
      return toolCall(item.id, `mcp__${item.server}__${item.tool}`, item.arguments);
    default:
      return undefined;
  }
}

function readOutcome(item: Item): EventDraft[] {
  switch (item.type) {
    case 'agent_message':
      return said('message', item.text);
    case 'reasoning':
      return said('reasoning', item.text);
    // Despite the name, these are warnings, and the turn goes on. One is about a flag of Runtree's own.
    case 'error':
      return [{ type: item.message.includes('bypass-hook-trust') ? 'debug' : 'notice', text: item.message }];
    case 'command_execution':
      return [toolResult(item.id, item.aggregated_output, item.status !== 'completed')];
    case 'file_change': {
      if (item.status !== 'completed') return [toolResult(item.id, 'The patch was not applied', true)];
      const changes = item.changes.map(({ path, kind }) => fileChange(path, kind === 'delete'));
      return [toolResult(item.id, 'The patch was applied', false), ...changes];
    }
    case 'mcp_tool_call': {
      const parts = item.result?.content.map((part) => part.text ?? `[${part.type}]`) ?? [];
      return [toolResult(item.id, item.error?.message ?? parts.join('\n'), item.status !== 'completed')];
    }
  }
}
