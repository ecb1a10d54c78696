// The flags that several commands share, and what they mean to the API.
import { basename } from 'node:path';
import { InvalidArgumentError, Option, type Command } from '@commander-js/extra-typings';
import type { RuntreeClient } from '../client';
import { AgentName, type AgentSettings, Reasoning } from '../domain/agent/agent';
import type { Budget } from '../domain/usage/budget';
import { Verbosity } from '../domain/run/event';
import { parseIssue } from '../domain/forge/issue';
import { MAX_ATTACHMENT_BYTES, MAX_PROMPT_BYTES } from '../domain/sandbox/limits';
import { GitWorkflow } from '../domain/publishing/publication';
import type { Overrides } from '../domain/run/spec';
import type { Task, TaskChanges } from '../domain/task/task';
import { inputValues, type Typed } from '../domain/workflow/inputs';
import { readBytes, readText } from './input';
import { findProfile, findTask } from './lookup';
import { collect, parseCount, parseMegabytes, parseSeconds, parseTokens, parseUsd } from './parsers';
import { priorityOption } from './priority';

export { inputValues };

export interface BudgetFlags {
  budget?: number | false;
  budgetTokens?: number;
}

/** What a profile has in common with a task. */
export interface ModelFlags extends BudgetFlags {
  agent?: AgentName;
  model?: string;
  reasoning?: Reasoning;
  timeout?: number;
  idleTimeout?: number;
  memory?: number;
  maxOutput?: number;
  maxChanges?: number;
  maxDisk?: number;
  maxQuestions?: number;
  answerWithin?: number;
}

export interface AgentFlags extends ModelFlags {
  prompt?: string;
  file?: string;
  title?: string;
  profile?: string | false;
  ref?: string;
  attach?: string[];
}

export interface TaskFlags extends AgentFlags {
  notes?: string;
  issue?: string | false;
  parent?: string | false;
  gitWorkflow?: GitWorkflow;
  draft?: boolean;
  priority?: Task['priority'];
}

export interface WatchFlags {
  detach?: true;
  verbosity: Verbosity;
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

export type WithFlags<Args extends unknown[], Flags, More> = Command<
  Args,
  Flags & Pick<More, keyof More>,
  { json?: true }
>;

export function budgetFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags, { json?: true }>,
  budgetHelp = 'stop a run once it has spent this many dollars',
): WithFlags<Args, Flags, BudgetFlags> {
  return command
    .option('--budget <usd>', budgetHelp, parseUsd)
    .option('--budget-tokens <count>', 'or this many tokens, such as 2m', parseTokens)
    .option('--no-budget', 'remove the budget') as never;
}

export function modelFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags, { json?: true }>,
  budgetHelp?: string,
): WithFlags<Args, Flags, ModelFlags> {
  return budgetFlags(command, budgetHelp)
    .addOption(
      new Option('--agent <name>', 'command runs the prompt as a bash script').choices(AgentName.options),
    )
    .option('--model <name>', 'the model')
    .addOption(new Option('--reasoning <level>', 'how hard the model thinks').choices(Reasoning.options))
    .option('--timeout <duration>', 'the wall-clock limit, such as 30m', parseSeconds)
    .option('--idle-timeout <duration>', 'the limit on time without output', parseSeconds)
    .option('--memory <size>', 'the memory limit, such as 8g', parseMegabytes)
    .option('--max-output <size>', 'the limit on the size of the log', parseMegabytes)
    .option('--max-changes <size>', 'the limit on the size of the changes', parseMegabytes)
    .option('--max-disk <size>', "the limit on the size of the sandbox's files, such as 50g", parseMegabytes)
    .option('--max-questions <count>', 'how often the agent may ask', parseCount)
    .option('--answer-within <duration>', 'how long a question waits, such as 4h', parseSeconds) as never;
}

export function agentFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags, { json?: true }>,
): WithFlags<Args, Flags, AgentFlags> {
  return modelFlags(command)
    .addOption(new Option('-p, --prompt <text>', 'the prompt').conflicts('file'))
    .option('-f, --file <path>', 'read the prompt from a file, or from stdin with -')
    .option('--title <text>', 'the title (for a new task, the first line of the prompt by default)')
    .option('--profile <name>', "take the agent's settings from this profile")
    .option('--ref <ref>', "start from the remote's branch, tag or full commit id")
    .option('--attach <path>', 'a file for the agent to read; repeat for more', collect) as never;
}

export function taskFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags, { json?: true }>,
): WithFlags<Args, Flags, TaskFlags> {
  return agentFlags(command)
    .option('--no-profile', 'remove the profile; name an --agent too')
    .option('--notes <text>', 'notes for people; the agent does not see them')
    .option('--issue <url-or-number>', 'link an issue')
    .option('--no-issue', 'remove the issue link')
    .addOption(
      new Option('--git-workflow <what>', 'what becomes of the work if the run succeeds').choices(
        GitWorkflow.options,
      ),
    )
    .option('--draft', 'open the pull request as a draft')
    .option('--no-draft', 'or as ready for review')
    .addOption(priorityOption())
    .option('--parent <task>', 'make it a subtask')
    .option('--no-parent', 'make it a top-level task') as never;
}

export function watchFlags<Args extends unknown[], Flags extends Record<string, unknown>>(
  command: Command<Args, Flags, { json?: true }>,
): WithFlags<Args, Flags, WatchFlags> {
  return command.option('-d, --detach', 'start the run and return').addOption(verbosityOption()) as never;
}

export function budgetChange(
  { budget, budgetTokens }: BudgetFlags,
  current: Budget = {},
): Budget | undefined {
  if (budget === undefined && budgetTokens === undefined) return undefined;
  const { usd, tokens } = budget === false ? {} : current;
  return { usd: typeof budget === 'number' ? budget : usd, tokens: budgetTokens ?? tokens };
}

type Current = Partial<Pick<Task, 'agent' | 'profileId' | 'limits' | 'budget'>>;
type ModelChanges = Partial<Pick<AgentSettings, 'agent' | 'model' | 'reasoning' | 'limits' | 'budget'>>;

/** Only what the flags name. Limits that they leave out keep their `current` values. */
export function modelChanges(flags: ModelFlags, current: Current = {}): ModelChanges {
  const { agent, model, reasoning } = flags;
  const limits = Object.entries({
    timeoutSeconds: flags.timeout,
    idleSeconds: flags.idleTimeout,
    memoryMb: flags.memory,
    outputMb: flags.maxOutput,
    bundleMb: flags.maxChanges,
    diskMb: flags.maxDisk,
    questions: flags.maxQuestions,
    answerSeconds: flags.answerWithin,
  }).filter(([, value]) => value !== undefined);
  // Another agent has no use for the model that was named before.
  const replaced = agent && current.agent && agent !== current.agent ? null : undefined;
  return {
    agent,
    model: model ?? replaced,
    reasoning: reasoning ?? (agent === 'command' ? null : undefined),
    limits: limits.length > 0 ? { ...current.limits, ...Object.fromEntries(limits) } : undefined,
    budget: budgetChange(flags, current.budget),
  };
}

export async function agentChanges(
  client: RuntreeClient,
  flags: AgentFlags,
  current?: Current,
): Promise<Overrides> {
  const { title, profile, ref } = flags;
  return {
    ...modelChanges(flags, current),
    title,
    prompt: flags.file === undefined ? flags.prompt : await readText(flags.file, MAX_PROMPT_BYTES),
    profileId: profile ? (await findProfile(client, profile)).id : undefined,
    ...(ref !== undefined && { ref, snapshotId: null }),
    attachmentIds: flags.attach && (await uploadAttachments(client, flags.attach)),
  };
}

export async function taskChanges(
  client: RuntreeClient,
  flags: TaskFlags,
  current?: Current,
): Promise<TaskChanges> {
  const { notes, issue, parent, profile, agent = null, model = null, reasoning = null } = flags;
  const inherited = flags.budget === false && (profile ?? current?.profileId);
  if (inherited && Object.keys((await findProfile(client, inherited)).budget).length > 0) {
    throw new Error("A task cannot remove its profile's budget. Give it a larger one, or edit the profile.");
  }
  return {
    ...(await agentChanges(client, flags, current)),
    // The task's own settings would outrank the profile's.
    ...(profile && { agent, model, reasoning }),
    ...(profile === false && { profileId: null }),
    notes,
    gitWorkflow: flags.gitWorkflow ?? (flags.draft ? 'pull_request' : undefined),
    draft: flags.draft,
    priority: flags.priority,
    issue: issue === undefined ? undefined : issue === false ? null : parseIssue(issue),
    parentTaskId:
      parent === undefined ? undefined : parent === false ? null : (await findTask(client, parent)).id,
  };
}

async function uploadAttachments(client: RuntreeClient, paths: string[]): Promise<string[]> {
  const files = await Promise.all(
    paths.map(async (path) => [basename(path), await readBytes(path, MAX_ATTACHMENT_BYTES)] as const),
  );
  return Promise.all(files.map(async (file) => (await client.uploadAttachment(...file)).id));
}

export function inputOption(): Option<'-i, --input <name=value>', undefined, undefined, Typed> {
  const add = (pair: string, earlier: Typed | undefined): Typed => {
    const [, name, text] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined || text === undefined) throw new InvalidArgumentError('Write name=value.');
    return [...(earlier ?? []), [name, text]];
  };
  return new Option(
    '-i, --input <name=value>',
    "one of a workflow's inputs; lists and objects as JSON",
  ).argParser(add);
}
