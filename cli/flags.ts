// The flags that several commands share, and what they mean to the API.
import { basename } from 'node:path';
import { type Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { AgentName, type AgentSettings, Reasoning } from '../domain/agent';
import { durationSeconds } from '../domain/duration';
import { Verbosity } from '../domain/event';
import { type Limits, MAX_ATTACHMENT_BYTES, MAX_PROMPT_BYTES } from '../domain/limits';
import type { TaskChanges } from '../domain/task';
import type { RuntreeClient } from './client';
import { readBytes, readText } from './input';
import { findTask } from './lookup';

export interface AgentFlags {
  prompt?: string;
  file?: string;
  title?: string;
  agent?: AgentName;
  model?: string;
  reasoning?: NonNullable<AgentSettings['reasoning']>;
  ref?: string;
  attach?: string[];
  timeout?: number;
  idleTimeout?: number;
  memory?: number;
}

export interface TaskFlags extends AgentFlags {
  notes?: string;
  issue?: string | false;
  parent?: string | false;
}

export interface WatchFlags {
  detach?: true;
  verbosity: Verbosity;
}

export function parseSeconds(text: string): number {
  const seconds = durationSeconds(text.trim().toLowerCase().replace(/^\d+$/, '$&s'));
  if (seconds === undefined) throw new InvalidArgumentError('Write a duration such as 90s, 30m or 2h.');
  return Math.ceil(seconds);
}

function parseMegabytes(text: string): number {
  const [, amount, unit] = /^(\d+(?:\.\d+)?) ?([mg]?)b?$/i.exec(text.trim()) ?? [];
  if (!amount) throw new InvalidArgumentError('Write a size such as 512m or 8g.');
  return Math.ceil(Number(amount) * (unit?.toLowerCase() === 'g' ? 1024 : 1));
}

export function verbosityOption(): Option<
  '--verbosity <level>',
  undefined,
  'normal',
  undefined,
  false,
  Verbosity
> {
  return new Option('--verbosity <level>', 'how much of the log to show')
    .choices(Verbosity.options)
    .default('normal' as const);
}

export type With<Args extends unknown[], Flags, More> = Command<
  Args,
  Flags & Pick<More, keyof More>,
  { json?: true }
>;

export function agentFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags, { json?: true }>,
): With<Args, Flags, AgentFlags> {
  return command
    .addOption(new Option('-p, --prompt <text>', 'the prompt').conflicts('file'))
    .option('-f, --file <path>', 'read the prompt from a file, or from stdin with -')
    .option('--title <text>', 'the title (for a new task, the first line of the prompt by default)')
    .addOption(
      new Option('--agent <name>', 'command runs the prompt as a bash script').choices(AgentName.options),
    )
    .option('--model <name>', 'the model')
    .addOption(new Option('--reasoning <level>', 'how hard the model thinks').choices(Reasoning.options))
    .option('--ref <ref>', "start from the remote's branch, tag or full commit id")
    .option(
      '--attach <path>',
      'a file for the agent to read; repeat for more',
      (path: string, paths?: string[]) => [...(paths ?? []), path],
    )
    .option('--timeout <duration>', 'the wall-clock limit, such as 30m', parseSeconds)
    .option('--idle-timeout <duration>', 'the limit on time without output', parseSeconds)
    .option('--memory <size>', 'the memory limit, such as 8g', parseMegabytes) as never;
}

export function taskFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags, { json?: true }>,
): With<Args, Flags, TaskFlags> {
  return agentFlags(command)
    .option('--notes <text>', 'notes for people; the agent does not see them')
    .option('--issue <url-or-number>', 'link an issue')
    .option('--no-issue', 'remove the issue link')
    .option('--parent <task>', 'make it a subtask')
    .option('--no-parent', 'make it a top-level task') as never;
}

export function watchFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags, { json?: true }>,
): With<Args, Flags, WatchFlags> {
  return command.option('-d, --detach', 'start the run and return').addOption(verbosityOption()) as never;
}

type AgentChanges = Partial<AgentSettings & { title: string }>;

/** Only what the flags name. Limits that they leave out keep their `current` values. */
export async function agentChanges(
  client: RuntreeClient,
  flags: AgentFlags,
  current: Partial<Limits> = {},
): Promise<AgentChanges> {
  const { title, agent, model, reasoning, ref } = flags;
  const limits = Object.entries({
    timeoutSeconds: flags.timeout,
    idleSeconds: flags.idleTimeout,
    memoryMb: flags.memory,
  }).filter(([, value]) => value !== undefined);
  return {
    title,
    agent,
    prompt: flags.file === undefined ? flags.prompt : await readText(flags.file, MAX_PROMPT_BYTES),
    // A command has no use for the model that the task had before.
    ...(agent === 'command' ? { model: model ?? null, reasoning: reasoning ?? null } : { model, reasoning }),
    ...(ref !== undefined && { ref, snapshotId: null }),
    ...(limits.length > 0 && { limits: { ...current, ...Object.fromEntries(limits) } }),
    attachmentIds: flags.attach && (await attach(client, flags.attach)),
  };
}

export async function taskChanges(
  client: RuntreeClient,
  flags: TaskFlags,
  current?: Partial<Limits>,
): Promise<TaskChanges> {
  const { notes, issue, parent } = flags;
  return {
    ...(await agentChanges(client, flags, current)),
    notes,
    issue: issue === undefined ? undefined : issueLink(issue),
    parentTaskId:
      parent === undefined ? undefined : parent === false ? null : (await findTask(client, parent)).id,
  };
}

function issueLink(reference: string | false): TaskChanges['issue'] {
  if (reference === false) return null;
  const number = /^#?(\d+)$/.exec(reference.trim())?.[1];
  return number ? { number: Number(number) } : { url: reference };
}

async function attach(client: RuntreeClient, paths: string[]): Promise<string[]> {
  const files = await Promise.all(
    paths.map(async (path) => [basename(path), await readBytes(path, MAX_ATTACHMENT_BYTES)] as const),
  );
  return Promise.all(files.map(async (file) => (await client.uploadAttachment(...file)).id));
}
