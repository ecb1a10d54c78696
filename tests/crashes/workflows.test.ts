import { rm } from 'node:fs/promises';
import { flatten } from '../../domain/run/tree';
import { PAUSE } from '../support/api';
import { Stack } from '../support/stack';
import { until } from '../support/until';
import { pathOf, sh, startWorkflow } from '../support/workflow';

let stack, api;
beforeAll(async () => {
  stack = await new Stack().up();
  api = await stack.newWorkspace();
});
afterAll(() => stack.destroy());

const SPLIT = `
  before: ${sh('echo before >> ran.txt', 'next: fan')}
  fan:
    kind: workflow
    parallel:
      agent: ${sh(`echo agent >> ran.txt; ${PAUSE}; echo resumed`)}
      person: { kind: human }
    next: after
  after: ${sh('cat ran.txt')}`;

test.each([
  ['the whole stack is killed', async () => {}],
  [
    'Temporal loses its data too',
    async () => {
      for (const suffix of ['', '-wal', '-shm']) {
        await rm(`${stack.home}/temporal.db${suffix}`, { force: true });
      }
    },
  ],
])(
  'with an agent at work and a person awaited, %s: the workflow finishes and no node ran twice',
  async (_, damage) => {
    const run = await startWorkflow(api, SPLIT);
    const agent = await api.handle(await run.at('agent', 'running')).paused();
    await run.at('person');

    for (const name of ['up', 'worker', 'api', 'temporal', 'postgres']) await stack.signal(name, 'SIGKILL');
    await stack.gateway.kill();
    await damage();
    await stack.up();
    await agent.resume();
    await run.decide('person', 'approve');

    expect((await run.finished()).status).toBe('succeeded');
    expect(flatten(await run.tree()).map(({ nodeId }) => nodeId)).toEqual([
      null,
      'before',
      'fan',
      'agent',
      'person',
      'after',
    ]);
    expect([await run.outputOf('agent'), await run.outputOf('after')]).toEqual([
      ['paused', 'resumed'],
      ['before', 'agent'],
    ]);
  },
);

test('a decision made while the worker and Temporal are down counts, even though the timeout passes meanwhile', async () => {
  const run = await startWorkflow(
    api,
    `
    review: { kind: human, timeout: 5s, next: { approve: ship, timeout: drop } }
    ship: { kind: end }
    drop: { kind: end, status: cancelled }`,
  );
  const review = await run.at('review');
  for (const name of ['worker', 'temporal']) process.kill(stack.pid(name), 'SIGSTOP');

  await run.decide('review', 'approve');
  await until('the timeout to have passed', () => Date.now() > Date.parse(review.startedAt) + 5000);
  await Promise.all([stack.crash('temporal'), stack.crash('worker')]);

  await run.finished();
  expect(pathOf(await run.tree())).toEqual(['review:approve', 'ship:succeeded']);
});
