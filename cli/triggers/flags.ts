// A trigger's flags are named as its fields, so most go to the API as they are.
import { type Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import type { RuntreeClient } from '../../client';
import type { ScheduledBatch } from '../../domain/batch/request';
import { MAX_SECRET_BYTES } from '../../domain/sandbox/limits';
import { GitEventName } from '../../domain/trigger/git';
import { ScheduleSettings } from '../../domain/trigger/schedule';
import {
  batchOf,
  type Trigger,
  type TriggerChanges,
  type TriggerKindName,
} from '../../domain/trigger/trigger';
import { CHANGE, CHANGE_INPUTS } from '../../domain/workflow/built-in';
import {
  inputOption,
  inputValues,
  modelChanges,
  type ModelFlags,
  modelFlags,
  type WithFlags,
} from '../flags';
import { batchChanges, type BatchFlags, batchOptions } from '../handover/flags';
import { askSecretly, readText } from '../input';
import { findProfile, findProject, findSavedWorkflow, findTask } from '../lookup';
import { collect } from '../parsers';
import { priorityOption } from '../priority';

export interface TriggerFlags extends ModelFlags, BatchFlags, Record<string, unknown> {
  batch?: string;
  profile?: string;
  task?: string;
  workflow?: string;
  project?: string[];
  input?: [string, string][];
  unset?: string[];
  askSecret?: true;
}

/** A flag that may be repeated is named in the singular. */
const PLURALS: Record<string, string> = {
  sender: 'senders',
  branch: 'branches',
  path: 'paths',
  label: 'labels',
};

export const KIND_FLAGS: Record<
  TriggerKindName,
  { description: string; options: () => Option<string, unknown, unknown, unknown>[] }
> = {
  schedule: {
    description: 'At set times',
    options: () => [
      new Option('--cron <fields>', 'as in a crontab, such as "30 2 * * 1-5"').conflicts('every'),
      new Option('--every <duration>', 'or an interval, such as 6h'),
      new Option('--timezone <zone>', "such as Europe/Berlin (default: this machine's)"),
      new Option('--overlap <policy>', 'if the last run is still active (default: skip)').choices(
        ScheduleSettings.shape.overlap.unwrap().options,
      ),
      new Option('--catch-up <duration>', 'how late it may start after an outage (default: 10m)'),
      new Option('--pause-after-failures <count>', 'in a row; 0 for never (default: 3)').argParser(
        parseCount,
      ),
    ],
  },
  git: {
    description: 'When something happens in the repository or on its forge',
    options: () => [
      new Option('--event <name>', 'what starts the work').choices(GitEventName.options),
      new Option('--branch <glob>', "a pushed branch, or a pull request's base; repeatable").argParser(
        collect,
      ),
      new Option('--path <glob>', 'a file that must have changed; repeatable').argParser(collect),
      new Option('--label <name>', 'one must be there (default for issues: runtree); repeatable').argParser(
        collect,
      ),
      new Option('--command <word>', 'what a comment must say (default: /runtree)'),
      new Option('--max-follow-ups <count>', "on each of Runtree's pull requests (default: 3)").argParser(
        parseCount,
      ),
      new Option(
        '--poll-every <duration>',
        'ask for pushes, labelled issues or follow-up commands, where no webhook can reach Runtree',
      ),
      new Option('--register-webhook', 'let Runtree put the webhook on the repository (default)'),
      new Option('--no-register-webhook', 'add the webhook yourself'),
    ],
  },
  webhook: { description: 'When any JSON is posted to its address', options: () => [] },
  email: {
    description: 'When mail arrives. The password is asked for, or read from stdin',
    options: () => [
      new Option('--host <name>', 'the IMAP server'),
      new Option('--port <number>', '(default: 993)').argParser(parseCount),
      new Option('--security <kind>', 'tls, starttls, or on loopback none (default: by the port)'),
      new Option('--user <name>', 'who signs in'),
      new Option('--folder <name>', '(default: INBOX)'),
      new Option('--address <address>', 'what mail must be addressed to (default: the user)'),
      new Option('--replies', 'let replies start work too, with whatever they quote'),
      new Option('--sender <address>', 'who may start work, or @example.com; repeatable').argParser(collect),
    ],
  },
};

export function triggerFlags<Args extends unknown[]>(
  command: Command<Args>,
  kinds: TriggerKindName[],
): WithFlags<Args, object, TriggerFlags> {
  modelFlags(command as never)
    .option('--profile <name>', "take the settings of a workflow's agents from this profile")
    .option('--name <name>', "default: the task's title or the workflow's name")
    .addOption(new Option('--task <id>', 'the task to start').conflicts('workflow'))
    .option('--workflow <name>', "or the workflow: the built-in change, a saved one, or the repository's own")
    .option('--project <name>', 'where the workflow runs, instead of its own project; repeatable', collect)
    .addOption(inputOption())
    .option('--filter <expression>', 'CEL over `payload`, which must be true for a run to start')
    .addOption(priorityOption())
    .option('--ask-secret', "type or pipe a hook's secret or a mailbox's password");
  for (const kind of kinds) {
    for (const option of KIND_FLAGS[kind].options()) {
      command.addOption(option.helpGroup(`For ${kind} triggers:`));
    }
  }
  if (kinds.includes('schedule')) {
    const batch = new Option('--batch <label>', 'start a batch of the open issues with this label').conflicts(
      ['task', 'workflow'],
    );
    for (const option of [batch, ...batchOptions()]) {
      command.addOption(option.helpGroup('For a schedule that starts a batch:'));
    }
  }
  return command;
}

export async function triggerChanges(
  client: RuntreeClient,
  {
    task,
    workflow: name,
    project,
    input,
    unset = [],
    askSecret,
    profile,
    batch: label,
    ...flags
  }: TriggerFlags,
  current?: Trigger,
): Promise<TriggerChanges> {
  const saved = name
    ? await findSavedWorkflow(client, name)
    : current?.workflowId && !task
      ? await client.workflow(current.workflowId)
      : undefined;
  const declared = saved?.inputs ?? ((name ?? current?.workflowName) === CHANGE ? CHANGE_INPUTS : {});
  const { agent, model, reasoning, budget, budgetTokens, ...others } = flags;
  const { timeout, idleTimeout, maxQuestions, answerWithin, ...sizes } = others;
  const { memory, maxOutput, maxChanges, maxDisk, ...rest } = sizes;
  const { title, readyBy, land, ref, concurrency, verify, require, approver, ...fields } = rest;
  const profileId = profile && (await findProfile(client, profile)).id;
  const overrides = Object.entries({ ...modelChanges(flags, current?.overrides), profileId }).filter(
    ([, value]) => value !== undefined,
  );
  const kept = Object.entries(current?.inputs ?? {}).filter(([name]) => !unset.includes(`inputs.${name}`));
  const cleared = unset.filter((field) => !/^(inputs|batch)\./.test(field));

  return {
    ...Object.fromEntries(cleared.map((field) => [field, null])),
    ...(typeof fields.cron === 'string' && { every: null }),
    ...(typeof fields.every === 'string' && { cron: null }),
    ...Object.fromEntries(Object.entries(fields).map(([flag, value]) => [PLURALS[flag] ?? flag, value])),
    ...(task && {
      taskId: (await findTask(client, task)).id,
      workflowId: null,
      workflowName: null,
      projectIds: [],
      overrides: {},
    }),
    ...(name && { workflowId: saved?.id ?? null, workflowName: saved ? null : name, taskId: null }),
    ...changedBatch(current && batchOf(current), { ...flags, batch: label, task, workflow: name, unset }),
    ...(overrides.length > 0 && {
      // As for a task, earlier settings would outrank a new profile's.
      overrides: { ...(!profile && current?.overrides), ...Object.fromEntries(overrides) },
    }),
    ...(project && {
      projectIds: await Promise.all(project.map(async (name) => (await findProject(client, name)).id)),
    }),
    ...((input ?? unset.some((field) => field.startsWith('inputs.'))) && {
      inputs: { ...Object.fromEntries(kept), ...inputValues(declared, input) },
    }),
    ...(askSecret && {
      secret: process.stdin.isTTY
        ? await askSecretly('Secret or password: ')
        : await readText('-', MAX_SECRET_BYTES),
    }),
  };
}

function changedBatch(current: ScheduledBatch | undefined, flags: TriggerFlags): TriggerChanges {
  const { batch: label, task, workflow, unset = [] } = flags;
  const changes = batchChanges(flags);
  if (!label && (!current || (task ?? workflow))) {
    if (Object.keys(changes).length > 0) throw new Error("A batch's settings need --batch.");
    return current ? { batch: null } : {};
  }
  const kept = Object.entries(current ?? {}).filter(([name]) => !unset.includes(`batch.${name}`));
  const batch = { ...Object.fromEntries(kept), ...changes, ...(label && { label }) };
  return { batch, taskId: null, workflowId: null, workflowName: null, inputs: {} };
}

export function parseCount(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Write a whole number.');
  return Number(text);
}
