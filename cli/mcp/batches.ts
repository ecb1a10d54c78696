import { z } from 'zod';
import { AgentName, AgentSettings } from '../../domain/agent/agent';
import { ModelName } from '../../domain/agent/model-name';
import { ItemKey, MAX_BATCH_ITEMS } from '../../domain/batch/batch';
import { BatchOptions } from '../../domain/batch/request';
import { localZone } from '../../domain/common/wall-clock';
import { Label } from '../../domain/forge/issue';
import { TaskDefinition } from '../../domain/task/task';
import { Usd } from '../../domain/usage/budget';
import { findProfile, findProject } from '../lookup';
import { summarize } from './summaries';
import { MAX_ANSWER, takeWhatFits, tool } from './tool';

const Item = z
  .strictObject({
    key: ItemKey.describe("What `needs` calls it. Default: its issue's number"),
    title: TaskDefinition.shape.title,
    prompt: AgentSettings.shape.prompt,
    issue: z.int().positive().describe("The number of one of the project's issues"),
    needs: z.array(ItemKey).describe('The items that it builds on'),
  })
  .partial();

export const startBatch = tool(
  'start_batch',
  {
    description:
      'Hand over several changes at once. Each is made and proven alone, all are verified together, and a person approves them as one batch. Issues that are closed or in work are skipped. It answers at once; get_run shows the items.',
    input: z.strictObject({
      project: z.string().describe('A name or id from list_projects'),
      items: z.array(Item).max(MAX_BATCH_ITEMS).optional().describe('Each has a prompt, an issue or both'),
      label: Label.optional().describe('Adds the open issues that have this label'),
      ...BatchOptions.pick({ title: true, readyBy: true, land: true, ref: true, priority: true }).shape,
      agent: AgentName.optional().describe(
        "Default: the profile's, or claude. `command` runs each prompt as a shell script",
      ),
      profile: z.string().optional().describe('The name of saved agent settings'),
      model: ModelName.optional(),
      budgetUsd: Usd.optional().describe('For all items together'),
      dryRun: z.boolean().optional().describe('Only shows the order, what is skipped and what is verified'),
    }),
    writes: true,
  },
  async (client, { project, profile, budgetUsd, dryRun, ...settings }) => {
    const request = {
      ...settings,
      projectId: (await findProject(client, project)).id,
      profileId: profile && (await findProfile(client, profile)).id,
      budget: { usd: budgetUsd },
      timezone: localZone(),
    };
    const room = MAX_ANSWER / 3;
    if (dryRun) {
      const { items, skipped, ...plan } = await client.call('POST /batches/preview', request);
      const shown = takeWhatFits(
        items.map(({ key, title, needs }) => ({ key, title, needs })),
        room,
      );
      return {
        ...plan,
        itemCount: items.length,
        items: shown,
        skippedCount: skipped.length,
        skipped: takeWhatFits(skipped, room),
      };
    }
    const run = await client.call('POST /batches', request);
    const skipped = (run.spec.type === 'batch' && run.spec.skipped) || [];
    return { ...summarize(run), skippedCount: skipped.length, skipped: takeWhatFits(skipped, room) };
  },
);
