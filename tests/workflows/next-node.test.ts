// A node's last step enters the node after it, and its workflow hands that to the parent.
import { sharedStack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

const ASK_THEN_WAIT = `
  ask: { kind: human, next: pause }
  pause: { kind: gate, wait: 0s }`;

test('each node of a sequence is a child of its workflow, named by the node before it', async () => {
  const run = await startWorkflow(
    api,
    `
    first: { kind: gate, wait: 0s, next: group }
    group: { kind: workflow, nodes: { inner: { kind: gate, wait: 0s } }, next: last }
    last: { kind: gate, wait: 0s }`,
  );
  expect(await run.path()).toEqual(['first:succeeded', 'group:succeeded', 'last:succeeded']);

  await using temporal = await temporalOf(stack);
  const ids = (await run.tree()).children.map(({ id }) => id);
  const workflows = ids.map((id) => temporal.workflow.getHandle(id));
  const results = await Promise.all(workflows.map((workflow) => workflow.result()));
  expect(results.map((next) => next?.start[0].id)).toEqual([...ids.slice(1), undefined]);
  for (const workflow of workflows) {
    expect((await workflow.describe()).parentExecution.workflowId).toBe(run.id);
  }
});

test('a parent that was started anew, and so is handed nothing, still goes on', async () => {
  const run = await startWorkflow(api, ASK_THEN_WAIT);
  await run.at('ask');
  await using temporal = await temporalOf(stack);
  const parent = temporal.workflow.getHandle(run.id);
  await temporal.workflow.start('workflowRun', {
    workflowId: run.id,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    taskQueue: (await parent.describe()).taskQueue,
    args: [{ runId: run.id }],
  });
  await until('the new parent to wait', async () => {
    const { events } = await parent.fetchHistory();
    return events.filter((event) => event.activityTaskCompletedEventAttributes).length >= 2;
  });

  await run.decide('ask', 'approve');
  // The sweep first leaves a new node to its parent for a while.
  const { id } = await until('the next node', () => run.node('pause'));
  await stack.sql("UPDATE runs SET created_at = now() - interval '1 minute' WHERE id = $1", [id]);

  expect(await run.path()).toEqual(['ask:approve', 'pause:succeeded']);
});

test('an error in entering a node fails its workflow, and not the node before it', async () => {
  const run = await startWorkflow(api, ASK_THEN_WAIT);
  const ask = await run.at('ask');
  await stack.sql(
    `ALTER TABLE runs ADD CONSTRAINT no_pause CHECK (root_run_id <> '${run.id}' OR node_id <> 'pause')`,
  );
  try {
    await run.decide('ask', 'approve');

    expect((await run.finished()).failure.message).toContain('no_pause');
    await using temporal = await temporalOf(stack);
    expect(await temporal.workflow.getHandle(ask.id).result()).toBeUndefined();
  } finally {
    await stack.sql('ALTER TABLE runs DROP CONSTRAINT no_pause');
  }
});
