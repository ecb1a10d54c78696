// What people and programs ask of runs.
import { z } from 'zod';
import { AgentSettings } from '../agent/agent';
import { ItemKey, MAX_BATCH_ITEMS } from '../batch/batch';
import { jsonBytes, storableJson } from '../common/json';
import { anyOf, PageQuery } from '../common/page';
import { CommitId, Id } from '../common/shapes';
import { document, formatBytes, KB, line } from '../common/text';
import { ReviewComments } from '../review/comment';
import { MAX_OUTPUT_BYTES } from '../sandbox/limits';
import { MAX_TITLE_LENGTH } from '../task/task';
import { Budget } from '../usage/budget';
import { Overrides } from './spec';
import { RunStatus } from './status';
import { RunKind, TriggerKind } from './run';

const Moment = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], 'must be an ISO 8601 date, or time with a zone')
  .refine((moment) => /^[1-8]/.test(moment), 'must be in the years 1000 to 8999');

export const RunQuery = PageQuery.extend({
  projectId: Id.optional(),
  taskId: Id.optional(),
  parentRunId: z
    .union([Id, z.literal('none')], 'must be an id, or "none"')
    .optional()
    .describe('"none" lists runs without a parent'),
  rootRunId: Id.optional(),
  status: anyOf(RunStatus),
  kind: anyOf(RunKind),
  asking: z.enum(['true', 'false']).optional().describe('Whether it waits on a question'),
  background: z
    .enum(['true', 'false'])
    .optional()
    .describe('true lists the checks of pull requests on a newer base, which are otherwise left out'),
  triggerKind: anyOf(TriggerKind),
  createdAfter: Moment.optional().describe('Inclusive'),
  createdBefore: Moment.optional(),
  search: line(MAX_TITLE_LENGTH).optional().describe('Text in the title, in any case'),
});
export type RunQuery = z.infer<typeof RunQuery>;

/** JSON from outside that expressions will read. */
function payload<Schema extends z.ZodType>(schema: Schema): Schema {
  const isStorable = (value: unknown): boolean => {
    const unchanged = (text: string): string => text;
    let tooDeep = false;
    const copy = storableJson(value, unchanged, () => (tooDeep = true));
    return !(tooDeep as boolean) && JSON.stringify(copy) === JSON.stringify(value);
  };
  return schema
    .refine(isStorable, {
      error: 'must hold no NUL or half of a surrogate pair, and be nested at most 32 deep',
      abort: true,
    })
    .refine((value) => jsonBytes(value) <= MAX_OUTPUT_BYTES, {
      error: `must be at most ${formatBytes(MAX_OUTPUT_BYTES)}`,
      params: { tooLarge: true },
    });
}

export const InputValues = payload(z.record(z.string(), z.unknown()));
export const SignalBody = payload(z.unknown());

export const ReplayInput = z
  .strictObject({
    overrides: Overrides.optional(),
    inputs: InputValues.optional().describe('For a workflow: the inputs to change'),
    fromRunId: Id.optional().describe(
      'For a workflow: the node run to start from; those before it are reused',
    ),
  })
  .meta({ id: 'ReplayInput' });
export type ReplayInput = z.infer<typeof ReplayInput>;

export const RestartInput = AgentSettings.pick({ ref: true, snapshotId: true })
  .partial()
  .meta({ id: 'RestartInput', description: 'Where to start from. Default: as the first run did' });
export type RestartInput = z.infer<typeof RestartInput>;

export const FollowUpInput = AgentSettings.pick({ prompt: true })
  .extend({ budget: Budget.optional().describe('Default: as the run that it follows') })
  .meta({ id: 'FollowUpInput' });
export type FollowUpInput = z.infer<typeof FollowUpInput>;

export const Decision = z
  .strictObject({
    choice: line(100),
    comment: document(64 * KB).nullish(),
    comments: ReviewComments.optional().describe(
      'On lines of the commit. The run keeps them in its `output`',
    ),
    commit: CommitId.optional().describe('The commit that you have seen. If the run is about another, 409'),
    items: z
      .array(ItemKey)
      .min(1, 'must name an item')
      .max(MAX_BATCH_ITEMS)
      .optional()
      .describe('For a batch: the items that the choice is about. Default: all that are offered'),
    waive: z
      .array(line(64))
      .max(100)
      .optional()
      .describe('For a batch: the commands that may stay red, as they are on the base'),
  })
  .meta({ id: 'Decision' });
export type Decision = z.infer<typeof Decision>;
