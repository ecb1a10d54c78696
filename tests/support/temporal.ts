import { Client, Connection, WorkflowNotFoundError } from '@temporalio/client';
import { until } from './until';

export async function temporalOf(stack) {
  const connection = await Connection.connect({ address: stack.record.temporalAddress });
  const { workflow, schedule, activity } = new Client({ connection });
  const pendingStep = async (runId) => (await workflow.getHandle(runId).describe()).raw.pendingActivities[0];
  return {
    workflow,
    schedule,
    pendingStep,
    /** Waits for a step to have failed a try, as Temporal Web would show it. */
    failedStep: (runId) =>
      until('a failed try', async () => {
        const step = await pendingStep(runId);
        return step?.lastFailure && step;
      }),
    /** Fails the try that is under way, as Temporal does once its worker has gone silent. */
    async loseTry(workflowId) {
      const { activityId } = await until('a try', async () => {
        const step = await pendingStep(workflowId);
        return step?.lastStartedTime && step;
      });
      await activity.fail({ workflowId, activityId }, new Error('The worker is gone'));
    },
    async forget(workflowId) {
      await connection.workflowService.deleteWorkflowExecution({
        namespace: 'default',
        workflowExecution: { workflowId },
      });
      await until('Temporal to forget the run', () =>
        workflow
          .getHandle(workflowId)
          .describe()
          .then(
            () => false,
            (error) => error instanceof WorkflowNotFoundError,
          ),
      );
    },
    /** How many tries a step that has ended took. */
    async attemptsAt(runId, step) {
      const { events } = await workflow.getHandle(runId).fetchHistory();
      const { eventId } = events.find(
        (event) => event.activityTaskScheduledEventAttributes?.activityType.name === step,
      );
      const starts = events.flatMap((event) => event.activityTaskStartedEventAttributes ?? []);
      return starts.find(({ scheduledEventId }) => scheduledEventId.equals(eventId)).attempt;
    },
    /** The history, with its payloads decoded. */
    async historyText(runId) {
      const history = await workflow.getHandle(runId).fetchHistory();
      return JSON.stringify(history).replace(/"data":"([^"]*)"/g, (_, data) =>
        Buffer.from(data, 'base64').toString(),
      );
    },
    [Symbol.asyncDispose]: () => connection.close(),
  };
}
