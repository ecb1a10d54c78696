// A backlog as it is handed over: in a file, in a request, or by a schedule.
import { z } from 'zod';
import { AgentName, AgentSettings } from '../agent/agent';
import { ProfileName } from '../agent/profile';
import { CommitId, Id } from '../common/shapes';
import { line } from '../common/text';
import { ifMistyped } from '../common/wording';
import { IssueLink, Label } from '../forge/issue';
import { RefName } from '../project/project';
import { Requirement } from '../proof/output';
import { Priority } from '../run/queue';
import { Verify } from '../sandbox/environment';
import { TaskDefinition } from '../task/task';
import { TimeZone } from '../trigger/schedule';
import { Budget } from '../usage/budget';
import { Approvers } from '../workflow/file';
import { BatchSettings, Item, ItemKey, Land, MAX_BATCH_ITEMS, Skipped } from './batch';
import { ReadyBy } from './ready-by';

const title = TaskDefinition.shape.title;

const WrittenBudget = z.strictObject(Budget.shape, ifMistyped('must have a unit, as in { usd: 40 }'));

export const AgentFields = z
  .strictObject({
    agent: AgentName.describe("Default: the profile's, or claude"),
    profile: ProfileName,
    profileId: Id.describe("In place of the profile's name"),
    ...AgentSettings.pick({ model: true, reasoning: true, limits: true }).shape,
    budget: WrittenBudget,
  })
  .partial();
export type AgentFields = z.infer<typeof AgentFields>;

export const ISSUE_FORMS = "must be an issue's number or address, such as 12";
const Need = z.union([line(100), z.int()], "must be another item's key");

export const ItemInput = z
  .strictObject(
    {
      key: z
        .union([ItemKey, z.int().min(0)], 'must be a short name, such as totals')
        .describe(
          "What `needs` and decisions call it. Default: its issue's number, or the first words of its title",
        ),
      title,
      prompt: AgentSettings.shape.prompt,
      issue: z.union([z.int32().positive(), line(2000), IssueLink], ISSUE_FORMS),
      needs: z
        .union([z.array(Need).max(MAX_BATCH_ITEMS), Need], 'must be a list of keys, such as [totals]')
        .describe('The items that it is worked on top of'),
      ...AgentFields.shape,
    },
    ifMistyped('must be a map, such as { prompt: Add an export } or { issue: 12 }'),
  )
  .partial();
export type ItemInput = z.infer<typeof ItemInput>;

/** What holds for the whole batch. */
export const BatchOptions = z
  .strictObject({
    title,
    ...AgentFields.shape,
    budget: WrittenBudget.describe('Dollars are for the whole batch, and tokens for each agent'),
    readyBy: ReadyBy,
    land: Land.describe('Default: pull_request'),
    ref: RefName.describe("The branch to work and land on. Default: the project's base"),
    verify: Verify.describe("In place of the project's"),
    require: z.array(Requirement, 'must be a list, such as [noticed, oldTestsPass]'),
    approvers: Approvers.describe('Who may decide. Default: anyone in the workspace'),
    concurrency: z.int().min(1).max(MAX_BATCH_ITEMS).describe('How many items are worked at once'),
    priority: Priority,
  })
  .partial();
export type BatchOptions = z.infer<typeof BatchOptions>;

export const BatchInput = BatchOptions.extend({
  projectId: Id,
  timezone: TimeZone.optional().describe("Of a time of day in `readyBy`. Default: UTC, or the CLI's own"),
  items: z
    .array(ItemInput)
    .max(MAX_BATCH_ITEMS, `must have at most ${MAX_BATCH_ITEMS} items. Split the batch`)
    .optional(),
  label: Label.optional().describe('Adds the open issues that have this label'),
  taskId: Id.optional().describe("Adds this task's subtasks"),
}).meta({ id: 'BatchInput' });
export type BatchInput = z.infer<typeof BatchInput>;

/** What a schedule hands over. Its agents' settings and its budget are the trigger's `overrides`, and its priority is the trigger's. */
export const ScheduledBatch = BatchOptions.omit({
  agent: true,
  profile: true,
  profileId: true,
  model: true,
  reasoning: true,
  limits: true,
  budget: true,
  priority: true,
}).extend({ label: Label.describe('The open issues that have this label') });
export type ScheduledBatch = z.infer<typeof ScheduledBatch>;

/** What a batch would be if it started now. */
export const BatchPlan = BatchSettings.extend({
  title: z.string(),
  commit: CommitId.describe('Where it would begin'),
  items: z.array(Item.omit({ prompt: true, handover: true })).describe('In the order of work'),
  skipped: z.array(Skipped),
  warnings: z.array(z.string()),
}).meta({ id: 'BatchPlan' });
export type BatchPlan = z.infer<typeof BatchPlan>;
