// The commands of a chat. Telegram's menu, Discord's slash commands and the help are all made from this table.
import type { Role } from '../common/shapes';
import type { ChannelKind } from './kinds';
import { APP_NAME } from './slack-app';

export interface CommandSpec {
  description: string;
  /** The lowest role that may use it. Null is anyone, linked or not. */
  role: Role | null;
  parameters: { name: string; description: string; required: boolean }[];
}

const run = { name: 'run', description: 'The start of the id of a run or task', required: true };

export const COMMANDS = {
  run: {
    description: 'Run a workflow or a saved task',
    role: 'member',
    parameters: [
      { name: 'what', description: "A workflow's name, or a task's title or id", required: true },
      { name: 'inputs', description: 'name=value for each input, and project=name', required: false },
    ],
  },
  task: {
    description: 'Make a new task and run it',
    role: 'member',
    parameters: [
      { name: 'project', description: "The project's name", required: true },
      { name: 'prompt', description: 'What to do. Begin with profile=name to use a profile', required: true },
    ],
  },
  status: {
    description: 'Show a run, or list the latest',
    role: 'viewer',
    parameters: [{ ...run, required: false }],
  },
  answer: {
    description: "Answer an agent's question",
    role: 'member',
    parameters: [run, { name: 'text', description: 'Your answer', required: true }],
  },
  say: {
    description: "Send a message to a run's agent",
    role: 'member',
    parameters: [run, { name: 'text', description: 'What the agent should know', required: true }],
  },
  cancel: { description: 'Cancel a run', role: 'member', parameters: [run] },
  restart: { description: 'Run a finished task or workflow again', role: 'member', parameters: [run] },
  link: {
    description: 'Link this chat account to your Runtree user',
    role: null,
    parameters: [
      { name: 'code', description: 'From Settings in Runtree, or runtree channels link', required: true },
    ],
  },
  help: { description: "List the commands, and tell this chat's id", role: null, parameters: [] },
} satisfies Record<string, CommandSpec>;

export type CommandName = keyof typeof COMMANDS;

export interface Command {
  name: CommandName;
  /** In the order of its parameters. One that was left out is empty. */
  values: string[];
}

/** A reply to a question's message, in a person's own words. */
export interface WrittenAnswer {
  questionId: string;
  text: string;
}

/** What someone writes in the thread of a piece of work. */
export interface ThreadReply {
  /** The work's latest run. */
  runId: string;
  text: string;
  /** The questions and approvals that stood in the thread before it. */
  seenIds: string[];
  isMention: boolean;
}

/** Someone's command, their press of a button, or their reply. */
export interface ChatRequest {
  /** The same when the service delivers it again. */
  id: string;
  chatId: string;
  user: { id: string; name: string };
  action: Command | { button: string } | WrittenAnswer | ThreadReply;
}

export function isCommandName(name: string): name is CommandName {
  return Object.hasOwn(COMMANDS, name);
}

/** As it is typed. Slack keeps a leading slash for commands of another sort, which do not work in a thread. */
export function commandFor(kind: ChannelKind, name: CommandName): string {
  return kind === 'slack_app' ? `@${APP_NAME} ${name}` : `/${name}`;
}

export function usageOf(kind: ChannelKind, name: CommandName): string {
  const { parameters }: CommandSpec = COMMANDS[name];
  return [
    commandFor(kind, name),
    ...parameters.map(({ name, required }) => (required ? `<${name}>` : `[${name}]`)),
  ].join(' ');
}

// Phones curl the quotes as they are typed.
const QUOTED = String.raw`["“„«]([^"“”„«»]*)["”“»]`;
const WORD = new RegExp(String.raw`^(?:${QUOTED}|(\S*))\s*`);
const WHOLLY_QUOTED = new RegExp(`^${QUOTED}$`);

/** Each parameter takes a word, or several in quotes. The last takes all that is left. */
export function readCommand(name: CommandName, text: string): Command {
  let rest = text.trim();
  const values = COMMANDS[name].parameters.map((_parameter, index, all) => {
    if (index === all.length - 1) return rest;
    const [taken = '', quoted, word = ''] = WORD.exec(rest) ?? [];
    rest = rest.slice(taken.length);
    return quoted ?? word;
  });
  return { name, values };
}

/**
 * Reads `name=value name=value`. A value goes on to the next of the `names`, so it needs no quotes unless it holds one.
 * `before` is the text ahead of the first.
 */
export function readPairs(text: string, names: string[]): { before: string; pairs: [string, string][] } {
  const starts = [...text.matchAll(new RegExp(String.raw`(?<!\S)([\w-]+)=(?:${QUOTED}(?!\S))?`, 'g'))].filter(
    ([, name = '']) => names.includes(name),
  );
  return {
    before: text.slice(0, starts[0]?.index).trim(),
    pairs: starts.map(({ 1: name = '', index }, position) => {
      const value = text.slice(index + name.length + 1, starts[position + 1]?.index).trim();
      return [name, WHOLLY_QUOTED.exec(value)?.[1] ?? value];
    }),
  };
}

/** Takes `name=value` off the front of a text, if it is there. */
export function readLeadingPair(text: string, name: string): [value: string | undefined, rest: string] {
  if (!text.startsWith(`${name}=`)) return [undefined, text];
  const after = text.slice(name.length + 1);
  const [taken = '', quoted, word] = WORD.exec(after) ?? [];
  return [quoted ?? word, after.slice(taken.length)];
}
