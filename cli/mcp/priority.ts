import { z } from 'zod';
import { Priority } from '../../domain/run/queue';
import { findActiveRun } from '../lookup';
import { summarize } from './summaries';
import { tool } from './tool';

export const priorityTool = tool(
  'set_priority',
  {
    description: "Move a run that has not finished, with all its steps, up or down in the workspace's queue.",
    input: z.strictObject({ run: z.string().describe("A run's id, or its start"), priority: Priority }),
    writes: true,
  },
  async (client, { run, priority }) =>
    summarize(await client.changePriority((await findActiveRun(client, run)).id, { priority })),
);
