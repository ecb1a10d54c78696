import { z } from 'zod';
import { AgentName, AgentSettings, Reasoning } from '../../domain/agent/agent';
import { ModelName } from '../../domain/agent/model-name';
import { Priority } from '../../domain/run/queue';
import { Usd } from '../../domain/usage/budget';
import { RefName } from '../../domain/project/project';
import { TaskDefinition } from '../../domain/task/task';
import { CHANGE } from '../../domain/workflow/built-in';
import { WorkflowName } from '../../domain/workflow/file';
import { findProfile, findProject } from '../lookup';
import { startBatch } from './batches';
import { summarize } from './summaries';
import { tool } from './tool';

const project = z.string().describe('A name or id from list_projects');
const ref = RefName.optional().describe(
  "A pushed branch, tag or commit to start from. Default: the project's base",
);

const work = {
  project,
  title: TaskDefinition.shape.title,
  prompt: AgentSettings.shape.prompt.describe('All that the agent is told'),
  agent: AgentName.optional().describe(
    "Default: the profile's, or claude. `command` runs the prompt as a shell script",
  ),
  profile: z.string().optional().describe('The name of saved agent settings'),
  model: ModelName.optional(),
  reasoning: Reasoning.optional(),
  ref,
  budgetUsd: Usd.optional(),
  priority: Priority.optional(),
};

export const startingTools = [
  tool(
    'start_change',
    {
      description:
        "The usual way to get a change: an agent makes it, Runtree proves it with the project's tests, a person approves it, and it becomes a pull request. It answers at once; get_run waits for the findings.",
      input: z.strictObject({
        ...work,
        issue: z.int().positive().optional().describe("The number of the project's issue that it resolves"),
        gitWorkflow: TaskDefinition.shape.gitWorkflow
          .optional()
          .describe('How the approved work is published'),
      }),
      writes: true,
    },
    async (
      client,
      { project, profile, prompt, gitWorkflow, issue, title, ref, priority, budgetUsd, ...settings },
    ) => {
      const { id } = await findProject(client, project);
      const profileId = profile && (await findProfile(client, profile)).id;
      const run = await client.call('POST /projects/:id/workflows/:name/runs', id, CHANGE, {
        title,
        ref,
        priority,
        inputs: { prompt, gitWorkflow },
        issue: issue === undefined ? undefined : { number: issue },
        overrides: {
          ...settings,
          profileId,
          budget: budgetUsd === undefined ? undefined : { usd: budgetUsd },
        },
      });
      return summarize(run);
    },
  ),

  startBatch,

  tool(
    'start_task',
    {
      description:
        "Start a coding agent on a project's remote repository, with nothing that verifies its work. It answers at once; get_run waits for the result.",
      input: z.strictObject({
        ...work,
        gitWorkflow: TaskDefinition.shape.gitWorkflow
          .optional()
          .describe('Default: none, so nothing is pushed'),
      }),
      writes: true,
    },
    async (client, { project, profile, agent = profile ? undefined : 'claude', budgetUsd, ...settings }) => {
      const task = await client.createTask({
        ...settings,
        agent,
        projectId: (await findProject(client, project)).id,
        profileId: profile && (await findProfile(client, profile)).id,
        budget: { usd: budgetUsd },
      });
      return summarize(await client.startRun(task.id));
    },
  ),

  tool(
    'start_workflow',
    {
      description: 'Start a saved workflow. It answers at once; get_run waits for the result.',
      input: z.strictObject({
        workflow: WorkflowName.describe('A name from list_workflows'),
        inputs: z.record(z.string(), z.unknown()).optional(),
        project: project.optional().describe("A name or id. Default: the workflow's own"),
        title: TaskDefinition.shape.title.optional(),
        ref,
        priority: work.priority,
      }),
      writes: true,
    },
    async (client, { workflow: name, project, ...settings }) => {
      const [workflow] = (await client.workflows({ name })).items;
      if (!workflow) throw new Error(`There is no workflow ${name}. list_workflows names them.`);
      const projectId = project && (await findProject(client, project)).id;
      return summarize(await client.startWorkflow(workflow.id, { ...settings, projectId }));
    },
  ),
];
