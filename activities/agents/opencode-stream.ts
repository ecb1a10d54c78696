// Reads `opencode run --format json`, which has no opening or closing line.
import { z } from 'zod';
import { AGENTS } from '../../domain/agent/agent';
import type { EventDraft } from '../../domain/run/event';
import type { StreamReader } from './agent';
import {
  concluded,
  type Conclusion,
  fileChange,
  jsonLines,
  Refusals,
  said,
  started,
  ToolCalls,
} from './events';

const { label } = AGENTS.opencode;

const count = z.number().catch(0);

const ToolUse = z.object({
  tool: z.string(),
  callID: z.string(),
  state: z.object({
    status: z.string(),
    input: z.record(z.string(), z.unknown()).catch({}),
    output: z.string().optional(),
    error: z.string().optional(),
    metadata: z
      .object({
        exit: z.number().nullish(),
        files: z.array(z.object({ filePath: z.string(), type: z.string() })).optional(),
      })
      .catch({}),
  }),
});

const StepFinish = z.object({
  reason: z.string(),
  tokens: z.object({
    input: count,
    output: count,
    reasoning: count,
    cache: z.object({ read: count, write: count }),
  }),
});

const Problem = z.object({
  name: z.string(),
  data: z.object({ message: z.string().optional(), statusCode: z.number().optional() }).catch({}),
});

const session = z.object({ sessionID: z.string() });

const Line = z.discriminatedUnion('type', [
  session.extend({ type: z.literal('step_start') }),
  session.extend({ type: z.enum(['text', 'reasoning']), part: z.object({ text: z.string() }) }),
  session.extend({ type: z.literal('tool_use'), part: ToolUse }),
  session.extend({ type: z.literal('step_finish'), part: StepFinish }),
  session.extend({ type: z.literal('error'), error: Problem }),
]);

/** Why a model stops with its answer unfinished. */
const CUT_SHORT = ['length', 'content-filter', 'error'];

const REFUSED_BY_RULE = 'The user has specified a rule which prevents you';

export function opencodeStream(): StreamReader {
  const tokens = { inputTokens: 0, cachedTokens: 0, outputTokens: 0 };
  const refusals = new Refusals('opencode.json');
  let sessionId: string | undefined;
  let answer = '';
  let conclusion: Conclusion | undefined;

  const read = (line: z.infer<typeof Line>): EventDraft[] => {
    switch (line.type) {
      case 'step_start':
        answer = '';
        conclusion = undefined;
        return [];
      case 'text':
        answer += line.part.text;
        return said('message', line.part.text);
      case 'reasoning':
        return said('reasoning', line.part.text);
      case 'tool_use': {
        const { tool, state } = line.part;
        const refused = state.error?.startsWith(REFUSED_BY_RULE)
          ? [refusals.add('permission or tools', `a call of ${tool}`, state.error)]
          : [];
        return [...readToolUse(line.part), ...refused];
      }
      case 'step_finish': {
        const { reason } = line.part;
        const { input, output, reasoning, cache } = line.part.tokens;
        tokens.inputTokens += input + cache.read + cache.write;
        tokens.cachedTokens += cache.read;
        tokens.outputTokens += output + reasoning;
        if (reason === 'stop') conclusion ??= { text: answer, failed: false };
        if (CUT_SHORT.includes(reason)) {
          conclusion ??= { text: `The model stopped early: ${reason}`, failed: true };
        }
        return [];
      }
      case 'error': {
        const { name, data } = line.error;
        conclusion = { text: data.message ?? name, failed: true, status: data.statusCode };
        return said('error', conclusion.text);
      }
    }
  };

  return jsonLines(
    Line,
    (line) => {
      const opening = sessionId ? [] : [started(label, line.sessionID)];
      sessionId ??= line.sessionID;
      return [...opening, ...read(line)];
    },
    () => (conclusion ? concluded(label, { ...conclusion, tokens, refusal: refusals.first }) : []),
  );
}

/** A call is printed only once it has finished. */
function readToolUse({ tool, callID, state }: z.infer<typeof ToolUse>): EventDraft[] {
  const tools = new ToolCalls();
  const { exit, files = [] } = state.metadata;
  const isError = state.status !== 'completed' || Boolean(exit);
  return [
    tools.call(callID, tool, state.input),
    ...tools.result(callID, state.error ?? state.output ?? '', isError),
    ...(isError ? [] : files.map(({ filePath, type }) => fileChange(filePath, type === 'delete'))),
  ];
}
