import { sharedStack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';

jest.setTimeout(20 * 60_000);

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

/** Temporal ends a workflow at 51,200 events or 50 MB. */
async function expectWithinLimits(runId) {
  await using temporal = await temporalOf(stack);
  await until(
    'its workflow to close',
    async () => (await temporal.workflow.getHandle(runId).describe()).closeTime,
  );
  const executions = [];
  for await (const { runId: id } of temporal.workflow.list({ query: `WorkflowId = '${runId}'` })) {
    executions.push(await temporal.workflow.getHandle(runId, id).describe());
  }
  expect(executions.length).toBeGreaterThan(0);
  expect(
    executions.filter(({ historyLength, historySize }) => historyLength > 25_000 || historySize > 10e6),
  ).toEqual([]);
}

const ended = (run) => until('the workflow to end', async () => (await run.read()).finishedAt, 19 * 60);

test('a fan-out of 500 finishes', async () => {
  const items = [...Array(500).keys()];
  const run = await startWorkflow(
    api,
    '\n  fan: { kind: workflow, each: inputs.items, nodes: { check: { kind: gate, wait: 0s } } }',
    {
      head: 'inputs: { items: { type: array } }',
      inputs: { items },
    },
  );

  await ended(run);

  const fan = await run.node('fan');
  expect(fan.output.map(({ key, outcome }) => `${key}:${outcome}`)).toEqual(
    items.map((item) => `${item}:succeeded`),
  );
  await expectWithinLimits(fan.id);
});

test('a loop of 1,000 visits finishes', async () => {
  const run = await startWorkflow(
    api,
    // Only a gate that waits is a child workflow, and adds to the history.
    `
    pause: { kind: gate, wait: 0s, maxVisits: 1000, next: count }
    count: { kind: gate, if: nodes.pause.visits == 1000, maxVisits: 1000, next: { failed: pause } }`,
  );

  await ended(run);

  const visit = (outcome) => ['pause:succeeded', `count:${outcome}`];
  expect(await run.path()).toEqual([...Array(999).fill(visit('failed')).flat(), ...visit('succeeded')]);
  await expectWithinLimits(run.id);
});
