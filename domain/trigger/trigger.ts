import { z } from 'zod';
import { ScheduledBatch } from '../batch/request';
import { Id, Timestamp } from '../common/shapes';
import { anyOf, PageQuery } from '../common/page';
import { Priority } from '../run/queue';
import { InputValues } from '../run/requests';
import { counted, document, KB, line } from '../common/text';
import { WorkflowName } from '../workflow/file';
import { AgentOverrides } from '../workflow/saved';
import { describeEmail, EmailSettings } from './email';
import { describeGit, gitInWords, GitSettings, ProjectWebhook } from './git';
import { describeSchedule, ScheduleSettings } from './schedule';

export const MAX_NAME_LENGTH = 100;
const MAX_PROJECTS = 100;
const LowerId = Id.toLowerCase();

const Common = z.strictObject({
  name: line(MAX_NAME_LENGTH)
    .optional()
    .describe(
      "Unique in the workspace. Default: the task's title or the workflow's name, numbered if that is taken",
    ),
  taskId: LowerId.nullable().default(null),
  workflowId: LowerId.nullable().default(null).describe('A saved workflow'),
  workflowName: WorkflowName.nullable()
    .default(null)
    .describe("Or one in each project's .runtree/workflows, or the built-in `change`"),
  overrides: AgentOverrides.default({}),
  priority: Priority.optional().describe("Of its runs in the queue. Default: the task's or the workflow's"),
  projectIds: z
    .array(LowerId)
    .max(MAX_PROJECTS, `must list at most ${MAX_PROJECTS} projects`)
    .overwrite((ids) => [...new Set(ids)])
    .default([])
    .describe("A workflow gets one run on each. Default: the workflow's own project"),
  inputs: InputValues.default({}).describe('Values, or text with ${{ }} expressions over `payload`'),
  filter: document(8 * KB)
    .trim()
    .min(1, 'must not be empty')
    .nullable()
    .default(null)
    .describe('A CEL expression over `payload`, which must be true for a run to start'),
});

const KINDS = [
  Common.extend({
    kind: z.literal('schedule'),
    ...ScheduleSettings.shape,
    batch: ScheduledBatch.optional().describe('Starts a batch, in place of a task or a workflow'),
  }),
  Common.extend({ kind: z.literal('git'), ...GitSettings.shape }),
  Common.extend({ kind: z.literal('webhook') }),
  Common.extend({ kind: z.literal('email'), ...EmailSettings.shape }),
] as const;

export const TriggerKindName = z.enum(KINDS.map(({ shape }) => shape.kind.value));
export type TriggerKindName = z.infer<typeof TriggerKindName>;

type Options<Extra extends z.ZodRawShape, Of = (typeof KINDS)[number]> = Of extends z.ZodObject
  ? z.infer<Of> & z.infer<z.ZodObject<Extra>>
  : never;

function everyKindWith<Extra extends z.ZodRawShape>(extra: Extra): z.ZodType<Options<Extra>> {
  const options = KINDS.map((kind: z.ZodObject): z.ZodObject => kind.extend(extra)) as [z.ZodObject];
  const error = `must be one of: ${TriggerKindName.options.join(', ')}`;
  return z.discriminatedUnion('kind', options, { error }) as z.ZodType as z.ZodType<Options<Extra>>;
}

export type TriggerDefinition = z.infer<(typeof KINDS)[number]> & { name: string };

export const TriggerInput = everyKindWith({
  secret: line(1000)
    .optional()
    .describe("A hook's secret, if the sender sets it, or a mailbox's password. Never read back"),
}).meta({ id: 'TriggerInput' });
export type TriggerInput = z.infer<typeof TriggerInput>;

export const TriggerChanges = z
  .record(z.string(), z.unknown())
  .describe('Any fields of TriggerInput. One that is left out stays, and null restores its default')
  .meta({ id: 'TriggerChanges' });
export type TriggerChanges = z.infer<typeof TriggerChanges>;

export const Trigger = everyKindWith({
  id: Id,
  name: z.string(),
  description: z.string().describe('When it fires, in words'),
  hookUrl: z.string().nullable(),
  webhooks: z
    .array(ProjectWebhook)
    .optional()
    .describe("A git trigger's: how each project's events reach it"),
  secret: z.string().optional().describe("A hook's, only in the answer that has made it"),
  nextAt: Timestamp.nullable().describe("A schedule's next time"),
  pausedAt: Timestamp.nullable(),
  pauseReason: z.string().nullable(),
  problem: z.string().nullable().describe('What keeps it from working just now'),
  createdAt: Timestamp,
}).meta({ id: 'Trigger' });
export type Trigger = z.infer<typeof Trigger>;

export const TriggerQuery = PageQuery.extend({
  kind: anyOf(TriggerKindName),
  name: line(100).optional(),
  taskId: Id.optional(),
  workflowId: Id.optional(),
});
export type TriggerQuery = z.infer<typeof TriggerQuery>;

/** What its description leaves out, by label. */
export function settingsInWords(trigger: TriggerDefinition): Record<string, string> {
  return { ...kindInWords(trigger), ...(trigger.priority && { Priority: trigger.priority }) };
}

function kindInWords(trigger: TriggerDefinition): Record<string, string> {
  switch (trigger.kind) {
    case 'schedule':
      return {
        ...(trigger.batch && batchInWords(trigger.batch)),
        Overlap: trigger.overlap,
        'Catch-up': trigger.catchUp,
        Pauses:
          trigger.pauseAfterFailures > 0
            ? `after ${counted(trigger.pauseAfterFailures, 'failure')} in a row`
            : 'never',
      };
    case 'git':
      return gitInWords(trigger);
    case 'email':
      return {
        Mailbox: `${trigger.folder} of ${trigger.user} at ${trigger.host}:${trigger.port}`,
        Senders: trigger.senders.join(', '),
      };
    default:
      return {};
  }
}

function batchInWords({
  readyBy,
  land = 'pull_request',
  ref,
  verify = {},
  approvers,
}: ScheduledBatch): Record<string, string> {
  const commands = Object.entries(verify).map(([name, command]) => `${name}: ${command}`);
  return {
    ...(readyBy && { 'Ready by': readyBy }),
    Lands: [land.replace('_', ' '), ref].filter(Boolean).join(', on '),
    ...(commands.length > 0 && { Verifies: commands.join('\n') }),
    ...(approvers && { Approvers: approvers.join(', ') }),
  };
}

/** The batch that it starts, if it starts one. */
export function batchOf(trigger: { kind?: string; batch?: ScheduledBatch }): ScheduledBatch | undefined {
  return trigger.batch;
}

export function describeTrigger(trigger: TriggerDefinition): string {
  switch (trigger.kind) {
    case 'schedule':
      return describeSchedule(trigger);
    case 'email':
      return describeEmail(trigger);
    case 'git':
      return describeGit(trigger);
    case 'webhook':
      return 'When its address is called';
  }
}
