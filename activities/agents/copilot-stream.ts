// Reads Copilot CLI's JSON output, which has no token counts.
import { z } from 'zod';
import { AGENTS } from '../../domain/agent/agent';
import type { EventDraft } from '../../domain/run/event';
import type { StreamReader } from './agent';
import { concluded, fileChange, jsonLines, retry, said, started, toolCall, toolResult } from './events';

const { label } = AGENTS.copilot;

const ToolEnd = z.object({
  toolCallId: z.string(),
  success: z.boolean(),
  result: z.object({ content: z.string() }).optional(),
  error: z.object({ message: z.string() }).optional(),
  shellExecution: z.object({ exitCode: z.number().nullish() }).optional(),
  fileEdits: z.array(z.object({ path: z.string(), kind: z.string() })).catch([]),
});

const Problem = z.object({ message: z.string(), statusCode: z.number().nullish() });

/** These repeat the prompt, or a piece of what a later line gives whole. */
const Echo = z.enum([
  'user.message',
  'assistant.message_start',
  'assistant.message_delta',
  'assistant.reasoning_delta',
  'assistant.tool_call_delta',
  'tool.execution_partial_result',
  'tool.shell_output',
]);

const Line = z.discriminatedUnion('type', [
  z.object({ type: Echo }),
  z.object({ type: z.enum(['assistant.turn_start', 'assistant.idle', 'abort']) }),
  z.object({
    type: z.enum(['assistant.message', 'assistant.reasoning']),
    data: z.object({ content: z.string() }),
  }),
  z.object({
    type: z.literal('tool.execution_start'),
    data: z.object({ toolCallId: z.string(), toolName: z.string(), arguments: z.unknown().optional() }),
  }),
  z.object({ type: z.literal('tool.execution_complete'), data: ToolEnd }),
  z.object({ type: z.literal('assistant.turn_retry'), data: z.object({ reason: z.string() }) }),
  z.object({ type: z.literal('session.error'), data: Problem }),
  z.object({ type: z.literal('result'), sessionId: z.string(), exitCode: z.number() }),
]);

export function copilotStream(): StreamReader {
  let answer = '';
  let problem: z.infer<typeof Problem> | undefined;
  let idle = false;
  let wasStopped = false;

  const read = (line: z.infer<typeof Line>): EventDraft[] => {
    switch (line.type) {
      case 'assistant.turn_start':
      case 'assistant.idle':
        idle = line.type === 'assistant.idle';
        return [];
      case 'abort':
        wasStopped = !idle;
        return [];
      case 'assistant.message':
        answer = line.data.content;
        problem = undefined;
        return said('message', answer);
      case 'assistant.reasoning':
        return said('reasoning', line.data.content);
      case 'tool.execution_start':
        return [toolCall(line.data.toolCallId, line.data.toolName, line.data.arguments)];
      case 'tool.execution_complete':
        return readToolEnd(line.data);
      case 'assistant.turn_retry':
        return [retry(`The model's call failed (${line.data.reason}); trying again`)];
      case 'session.error':
        problem = line.data;
        return said('error', problem.message);
      case 'result': {
        idle = false;
        const failed = line.exitCode !== 0 || problem !== undefined;
        const text = failed ? (problem?.message ?? `Exit code ${line.exitCode}`) : answer;
        return [
          { ...started(label, line.sessionId), text: `${label} ended` },
          // Stopped in the middle of its turn, it still reports a success.
          ...(wasStopped && !failed ? [] : concluded(label, { text, failed, status: problem?.statusCode })),
        ];
      }
      default:
        return [];
    }
  };
  // It prints no result if it is ended while it awaits a background command.
  return jsonLines(Line, read, () =>
    idle && !problem ? concluded(label, { text: answer, failed: false }) : [],
  );
}

function readToolEnd(end: z.infer<typeof ToolEnd>): EventDraft[] {
  const isError = !end.success || Boolean(end.shellExecution?.exitCode);
  return [
    toolResult(end.toolCallId, end.error?.message ?? end.result?.content ?? '', isError),
    ...end.fileEdits.map(({ path, kind }) => fileChange(path, kind === 'delete')),
  ];
}
