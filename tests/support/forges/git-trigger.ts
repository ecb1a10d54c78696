import { addTrigger, saveWorkflow } from '../triggers';

/** A git trigger on a workflow that ends at once. Its runs' output is the payload's `text`. The test adds its webhook. */
export async function addGitTrigger(api, project, settings) {
  const workflowId = settings.taskId
    ? null
    : (await saveWorkflow(api, { project, inputs: '{ text: { type: string } }' })).id;
  const trigger = await addTrigger(api, { kind: 'git', workflowId, registerWebhook: false, ...settings });

  /** The first handled delivery whose line of the log, `summary: status: reason`, matches. */
  const logged = (pattern) =>
    trigger.delivery(
      `the delivery ${pattern}`,
      ({ summary, status, reason }) =>
        status !== 'pending' && new RegExp(pattern).test(`${summary}: ${status}: ${reason}`),
    );
  return {
    ...trigger,
    logged,
    /** The run that a delivery has started, once that has ended. */
    async ran(summary) {
      const { starts } = await logged(`${summary}.*: started`);
      return api.handle({ id: starts[0].runId }).finished();
    },
  };
}
