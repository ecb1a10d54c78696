// Follows an agent's tool calls in its CLI's output. No two CLIs print a line of the same shape, so one reader serves all.
import type { ToolCall } from '../../../domain/agent/stuck';
import { unlessItThrows } from '../unless-it-throws';
import { hashOfFile } from './hashes';

type Input = Record<string, unknown>;

interface Line {
  type?: string;
  // Claude Code and Qwen Code
  parent_tool_use_id?: string | null;
  message?: {
    content?: {
      type: string;
      id: string;
      name: string;
      input: Input;
      tool_use_id: string;
      content: unknown;
    }[];
  };
  // Codex
  thread_id?: string;
  item?: Input & { type: string; changes?: { path: string }[] };
  // Copilot
  data?: { toolCallId: string; toolName: string; arguments: Input; parentToolCallId?: string } & Input;
  // Gemini CLI
  tool_id?: string;
  tool_name?: string;
  parameters?: Input;
  output?: string;
  error?: { message?: string };
  // opencode
  sessionID?: string;
  part?: { tool: string; state: { input: Input; output?: string; error?: string } };
}

export interface FinishedCall extends ToolCall {
  /** The call that started the subagent which made this one. */
  parent?: string | null | undefined;
}

/** opencode prints a call only once it is over, so each of its steps counts as one. */
const STEP = 'step';

/** Copilot adds what a hook says to the call's result. A warning would then break the cycle that it warns of. */
const HOOKS_TEXT = /\n\nTool "[^"]{1,100}" \w+\. Additional guidance from \w+ hooks:[^]*/;

export class Calls {
  /** The conversation's id, from a CLI that chooses its own. */
  sessionId?: string;
  /** Qwen Code refuses a fifth equal call and exits, whatever the results were. No setting turns that off. */
  refusedRepeat = false;
  #last?: FinishedCall;
  readonly #open = new Map<string, Omit<FinishedCall, 'result'>>();

  /** Codex has none: it shows a command as open while it runs in the background too. */
  get areOpen(): boolean {
    return this.#open.size > 0;
  }

  isOpen(tool: string): boolean {
    return [...this.#open.values()].some(({ name }) => name === tool);
  }

  /** Returns the calls that this line finishes. */
  read(text: string): FinishedCall[] {
    const calls = unlessItThrows(() => this.#take(JSON.parse(text) as Line)) ?? [];
    this.#last = calls.at(-1) ?? this.#last;
    return calls;
  }

  /** For when their ends cannot be read. */
  forgetOpen(): void {
    this.#open.clear();
  }

  #take(line: Line): FinishedCall[] {
    const { type, message, item, data, part, tool_id: id = '' } = line;
    this.sessionId ??= line.thread_id ?? line.sessionID;

    if (type === 'assistant' || type === 'user') {
      return (message?.content ?? []).flatMap((block) => {
        if (block.type === 'tool_result') return this.#finish(block.tool_use_id, block.content);
        return block.type === 'tool_use'
          ? this.#begin(block.id, block.name, block.input, line.parent_tool_use_id)
          : [];
      });
    }
    if (type === 'result' && line.error?.message?.includes('(consecutive_identical_tool_calls')) {
      this.refusedRepeat = true;
      return this.#last ? [this.#last] : [];
    }
    if (type === 'item.completed' && item) return codexCall(item);
    if (type === 'tool.execution_start' && data) {
      return this.#begin(data.toolCallId, data.toolName, data.arguments, data.parentToolCallId);
    }
    if (type === 'tool.execution_complete' && data) {
      return this.#finish(data.toolCallId, data.error ?? data.result);
    }
    if (type === 'tool_use' && part) {
      return [
        { name: part.tool, input: part.state.input, result: part.state.error ?? part.state.output ?? '' },
      ];
    }
    if (type === 'tool_use') return this.#begin(id, line.tool_name ?? '', line.parameters ?? {});
    if (type === 'tool_result') return this.#finish(id, line.error ?? line.output);
    if (type === 'step_start') return this.#begin(STEP, STEP, {});
    if (type === 'step_finish') this.#open.delete(STEP);
    return [];
  }

  #begin(id: string, name: string, input: Input, parent?: string | null): [] {
    this.#open.set(id, { name, input, parent });
    return [];
  }

  #finish(id: string, result: unknown): FinishedCall[] {
    const call = this.#open.get(id);
    this.#open.delete(id);
    if (!call) return [];
    // Gemini CLI and Qwen Code do not print what they have read.
    const read = call.name === 'read_file' ? hashOfFile(String((call.input as Input).file_path)) : '';
    return [{ ...call, result: textIn(result) + read }];
  }
}

function codexCall({ type: name, ...item }: NonNullable<Line['item']>): FinishedCall[] {
  const { command, server, tool, changes } = item;
  // Codex does not print a patch, so the files tell one from another.
  const input = changes?.map(({ path }) => ({ path, hash: hashOfFile(path) })) ?? {
    command,
    server,
    tool,
    arguments: item.arguments,
  };
  const result = textIn([item.status, item.exit_code, item.aggregated_output, item.result, item.error]);
  return ['command_execution', 'file_change', 'mcp_tool_call'].includes(name)
    ? [{ name, input, result }]
    : [];
}

function textIn(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Object.values(value).map(textIn).join('\n');
  if (typeof value === 'string') return value.replace(HOOKS_TEXT, '');
  return typeof value === 'number' ? String(value) : '';
}
