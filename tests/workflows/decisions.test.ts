import { sharedStack } from '../support/stack';
import { startWorkflow } from '../support/workflow';

let stack, api;
beforeAll(async () => {
  stack = await sharedStack();
  api = await stack.newWorkspace();
});

const decision = (run, choice) => api.send('POST', `/runs/${run.id}/decision`, { choice });

/** Its time runs out and no worker notices, as when none is running. */
const overdue = ({ id }) =>
  stack.sql(`UPDATE runs SET started_at = started_at - interval '2 days' WHERE id = $1`, [id]);

test('an approval after its timeout is refused, though no worker has ended the wait', async () => {
  const run = await startWorkflow(
    api,
    `
    review: { kind: human, timeout: 1d, next: ship }
    ship: { kind: end }`,
  );
  const review = await run.at('review');
  await overdue(review);

  expect(await decision(review, 'approve')).toMatchObject({
    status: 409,
    body: { detail: 'The time for this decision has run out.' },
  });
  expect(await run.path()).toEqual(['review:timeout']);
});

test('a signal after its timeout does not pass the gate, and is kept for the next', async () => {
  const run = await startWorkflow(
    api,
    `
    first: { kind: gate, signal: deployed, timeout: 1d, next: { timeout: second } }
    second: { kind: gate, signal: deployed, timeout: 1d }`,
  );
  await overdue(await run.at('first'));

  await api.post(`/runs/${run.id}/signals/deployed`, {});

  expect(await run.path()).toEqual(['first:timeout', 'second:succeeded']);
});

test('rework is neither offered nor taken once it could only fail the run', async () => {
  const run = await startWorkflow(
    api,
    `
    work: { kind: gate, if: 'true', maxVisits: 2, next: review }
    review: { kind: human, next: { approve: ship, rework: work } }
    ship: { kind: end }`,
  );
  await run.decide('review', 'rework');
  const review = await run.at('review');

  expect(review.spec).toMatchObject({ choices: ['approve'], withheld: [{ choice: 'rework' }] });
  expect(await decision(review, 'rework')).toMatchObject({
    status: 409,
    body: { detail: 'Choosing rework could only fail the run, since work has no visit left.' },
  });
  await decision(review, 'approve');
  expect((await run.finished()).status).toBe('succeeded');
});
