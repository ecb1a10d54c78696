// Flags and settings that several CLIs share.
import type { Reasoning } from '../../domain/agent/agent';
import { AGENT_HOME, MESSAGE_HOOK } from '../../images/layout';
import type { LaunchOptions, McpConnection } from './agent';

/** The paths, below the home, of files that a CLI is pointed to. */
export const INSTRUCTIONS_FILE = '.runtree/instructions.md';
export const MCP_FILE = '.runtree/mcp.json';
export const SETTINGS_FILE = '.runtree/settings.json';

export function inHome(path: string): string {
  return `${AGENT_HOME}/${path}`;
}

/** In one argument, so that no value can be taken for another flag. Empty without a value. */
export function flag(name: string, value: string | null): string[] {
  return value ? [`--${name}=${value}`] : [];
}

export function sessionFlag({ id, resume }: LaunchOptions['conversation']): string {
  return `--${resume ? 'resume' : 'session-id'}=${id}`;
}

/**
 * Gemini CLI and Qwen Code act on a prompt's leading slash, and put spaces before its @ signs, as in an
 * address or a diff. They leave alone what follows a custom command.
 */
export const TASK_COMMAND = { name: 'runtree-task', text: 'Carry out the following task.' };

/** Runs the runner's hook at these events, so that the agent gets people's messages. Most CLIs share this shape. */
export function messageHooks(...events: string[]): Record<string, object[]> {
  return Object.fromEntries(
    events.map((event) => [event, [{ hooks: [{ type: 'command', command: MESSAGE_HOOK }] }]]),
  );
}

/** For a CLI that awaits its background commands. The rule describes what the runner does with them. */
export function withBackgroundRule(instructions: string | null): string {
  const rule =
    'Stop any server or watcher before your final answer, since nobody else can reach it. After an answer, a background command that sits idle may be stopped, so run one that listens on a port in the foreground if you need its result. If you are told that one has ended and your work is done, repeat your final answer.';
  return instructions ? `${instructions}\n\n${rule}` : rule;
}

type Remote = Extract<McpConnection, { url: string }>;

export function describeServers(
  servers: LaunchOptions['mcpServers'],
  local: (command: string) => object,
  remote: (server: Remote, name: string) => object,
): Record<string, object> {
  return mapValues(servers, (server, name) =>
    'url' in server ? remote(server, name) : local(server.command),
  );
}

export function mapValues<From, To>(
  record: Record<string, From>,
  change: (value: From, key: string) => To,
): Record<string, To> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));
}

/** The same address, for a CLI that expands variables in its settings. */
export function literalUrl(url: string): string {
  return url.replaceAll('$', '%24');
}

/** Hides text with a `$` in a variable, for a CLI that expands variables in its settings once. Pass `env` to the CLI. */
export class Literals {
  readonly env: Record<string, string> = {};

  readonly keep = (text: string): string => {
    if (!text.includes('$')) return text;
    const name = `RUNTREE_TEXT_${Object.keys(this.env).length}`;
    this.env[name] = text;
    return `\${${name}}`;
  };
}

/** OpenAI's own reasoning models need its Responses API. Compatible servers are surer to have Chat Completions. */
export function needsResponsesApi(model: string | null): boolean {
  return /^(gpt-([5-9]|\d\d(?!-turbo))|o\d|codex-)/.test(model ?? '');
}

/** Gemini 2 takes a number of tokens where later models take a level. */
export function geminiThinking(model: string | null, level: Reasoning): object {
  const budget = level === 'low' ? 1024 : level === 'medium' ? 8192 : 24_576;
  return model?.startsWith('gemini-2') ? { thinkingBudget: budget } : { thinkingLevel: level };
}
