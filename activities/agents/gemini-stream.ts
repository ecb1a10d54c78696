// Reads Gemini CLI's `stream-json`.
import { z } from 'zod';
import { AGENTS } from '../../domain/agent/agent';
import type { EventDraft } from '../../domain/run/event';
import type { StreamReader } from './agent';
import { concluded, jsonLines, said, started, ToolCalls } from './events';

const { label } = AGENTS.gemini;

const Problem = z.object({ message: z.string() });
const count = z.number().catch(0);

const Line = z.discriminatedUnion('type', [
  z.object({ type: z.literal('init'), session_id: z.string(), model: z.string() }),
  z.object({ type: z.literal('message'), role: z.string(), content: z.string() }),
  z.object({
    type: z.literal('tool_use'),
    tool_id: z.string(),
    tool_name: z.string(),
    parameters: z.record(z.string(), z.unknown()).catch({}),
  }),
  z.object({
    type: z.literal('tool_result'),
    tool_id: z.string(),
    status: z.string(),
    output: z.string().optional(),
    error: Problem.optional(),
  }),
  z.object({ type: z.literal('error'), severity: z.string().optional(), message: z.string() }),
  z.object({
    type: z.literal('result'),
    status: z.string(),
    error: Problem.optional(),
    stats: z.object({ total_tokens: count, input_tokens: count, cached: count }).optional(),
  }),
]);

export function geminiStream(): StreamReader {
  const tools = new ToolCalls();
  // A message comes only in pieces, and nothing marks its last.
  let pieces = '';
  let error: string | undefined;
  const flush = (): EventDraft[] => {
    const events = said('message', pieces);
    pieces = '';
    return events;
  };

  const read = (line: z.infer<typeof Line>): EventDraft[] => {
    switch (line.type) {
      case 'init':
        return [started(label, line.session_id, line.model)];
      case 'message':
        if (line.role === 'assistant') pieces += line.content;
        return [];
      case 'tool_use':
        return [...flush(), tools.call(line.tool_id, line.tool_name, line.parameters)];
      case 'tool_result': {
        const text = line.error?.message ?? line.output ?? '';
        return [...flush(), ...tools.result(line.tool_id, text, line.status !== 'success')];
      }
      case 'error':
        if (line.severity === 'warning') return [{ type: 'notice', text: line.message }];
        error = line.message;
        return said('error', error);
      case 'result': {
        const { stats } = line;
        // Its own count of output leaves out thinking.
        const tokens = stats && {
          inputTokens: stats.input_tokens,
          cachedTokens: stats.cached,
          outputTokens: stats.total_tokens - stats.input_tokens,
        };
        const failed = line.status !== 'success' || (error !== undefined && !pieces);
        const text = failed ? (line.error?.message ?? error ?? line.status) : pieces;
        return [...flush(), ...concluded(label, { text, failed, tokens })];
      }
    }
  };
  return jsonLines(Line, read, flush);
}
