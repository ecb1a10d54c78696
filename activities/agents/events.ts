// The events that every agent's stream is turned into.
import type { z } from 'zod';
import { describeTokens, type Usage } from '../../domain/usage/budget';
import type { EventDraft } from '../../domain/run/event';
import { isRecord, parseJson } from '../../domain/common/json';
import { classifyModelError } from '../../domain/agent/model-errors';
import type { AgentReport } from '../../domain/run/verdict';
import { CHECKOUT } from '../../images/layout';
import type { StreamReader } from './agent';

export type Tokens = Omit<Usage, 'calls'>;

/** Reads a JSON value a line. A schema describes only the fields that are used, so new ones do no harm. */
export function jsonLines<Line>(
  schema: z.ZodType<Line>,
  read: (line: Line, text: string) => EventDraft[],
  end: () => EventDraft[] = () => [],
): StreamReader {
  return {
    read(text) {
      const line = schema.safeParse(parseJson(text));
      return line.success ? read(line.data, text) : [unknown(text)];
    },
    end,
  };
}

export function unknown(text: string): EventDraft {
  return { type: 'debug', text };
}

export function started(label: string, sessionId: string, model?: string): EventDraft {
  return {
    type: 'lifecycle',
    text: `${label} started${model ? ` on ${model}` : ''}`,
    data: { sessionId, ...(model && { model }) },
  };
}

/** Models send empty text beside their tool calls. */
export function said(type: 'message' | 'reasoning' | 'error', text: string): EventDraft[] {
  return text.trim() ? [{ type, text }] : [];
}

const PATH_FIELDS = ['file_path', 'filePath', 'notebook_path', 'path'];
const SUBJECT_FIELDS = ['command', 'pattern', ...PATH_FIELDS, 'query', 'url', 'description'];

function firstText(input: Record<string, unknown>, fields: string[]): string | undefined {
  return fields.map((field) => input[field]).find((value) => typeof value === 'string');
}

export function toolCall(id: string, name: string, given: unknown): EventDraft {
  // A few tools take free text, such as a patch.
  const input = isRecord(given) ? given : given === undefined || given === null ? {} : { input: given };
  const subject = firstText(input, SUBJECT_FIELDS);
  return { type: 'tool_call', text: subject ? `${name} ${subject}` : name, data: { id, name, input } };
}

export function toolResult(id: string, text: string, isError: boolean): EventDraft {
  return { type: 'tool_result', text, data: { id, isError } };
}

export function fileChange(file: string, deleted = false): EventDraft {
  const path = file.startsWith(`${CHECKOUT}/`) ? file.slice(CHECKOUT.length + 1) : file;
  return { type: 'file_change', text: `${deleted ? 'Deleted' : 'Wrote'} ${path}`, data: { path, deleted } };
}

const EDITING_TOOL = /^(write|write_file|edit|multiedit|notebook_?edit|replace)$/i;

/** For streams that report no file changes: an editing tool that succeeded has made one. */
export class ToolCalls {
  readonly #edits = new Map<string, string>();

  call(id: string, name: string, input: Record<string, unknown>): EventDraft {
    const path = EDITING_TOOL.test(name) && firstText(input, PATH_FIELDS);
    if (path) this.#edits.set(id, path);
    return toolCall(id, name, input);
  }

  result(id: string, text: string, isError: boolean): EventDraft[] {
    const path = this.#edits.get(id);
    this.#edits.delete(id);
    return [toolResult(id, text, isError), ...(path && !isError ? [fileChange(path)] : [])];
  }
}

export function retry(text: string, status: number | null = null): EventDraft {
  return { type: 'retry', text, data: { status } };
}

/** What a repository's settings keep an agent from doing. The CLI itself ends in success all the same. */
export class Refusals {
  first?: string;

  constructor(private readonly file: string) {}

  add(setting: string, what: string, words = ''): EventDraft {
    // Not shortened here, since half of a secret would escape redaction.
    const quote = words && `: ${words.trim()}`;
    const text = `The setting ${setting} in the repository's ${this.file} refused ${what}${quote}`;
    this.first ??= text;
    return { type: 'error', text };
  }
}

export interface Conclusion {
  /** The final answer, or the error. */
  text: string;
  failed: boolean;
  status?: number | null | undefined;
  /** For a follow-up, some CLIs count the whole conversation. What is billed is the gateway's count. */
  tokens?: Tokens | undefined;
  refusal?: string | undefined;
}

const ERROR_AS_ANSWER = /^\[?(Failed to authenticate|Invalid API key|API Error)/;

export function concluded(
  label: string,
  { text, failed, status, tokens, refusal }: Conclusion,
): EventDraft[] {
  const counted = tokens && tokens.inputTokens + tokens.outputTokens > 0;
  // A CLI can report success and give an API error as its answer. A real answer that quotes an error has used tokens.
  const unanswered = tokens && !counted;
  const erred = failed || (unanswered && ERROR_AS_ANSWER.test(text));
  if (unanswered && !erred && !text && !refusal) return [];

  const report: AgentReport = {
    failureCode: erred ? classifyModelError(text, status) : null,
    ...(refusal && { refusal }),
  };
  const result: EventDraft = { type: 'result', text, data: report };
  if (!counted) return [result];

  const data = { ...tokens, reportedBy: label };
  return [{ type: 'usage', text: `${label} counts ${describeTokens(tokens)}`, data }, result];
}
