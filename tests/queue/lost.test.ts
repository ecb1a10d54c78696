// Runs whose workflows Temporal no longer has.
import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { Temporal } from '../../integrations/temporal';
import { lostRunWatch, SAMPLE_SIZE } from '../../operations/runs/lost';
import { sweepEngine, sweepInstall } from '../../operations/runs/sweep';
import { sharedStack } from '../support/stack';
import { temporalOf } from '../support/temporal';
import { until } from '../support/until';
import { startWorkflow } from '../support/workflow';
import { databaseWith, insertRun } from './database';

let stack;
beforeAll(async () => (stack = await sharedStack()));

test('an approval that is terminated while it waits fails, and so does its workflow', async () => {
  await using temporal = await temporalOf(stack);
  const nodes = `
    ask: { kind: human, next: done }
    done: { kind: end }`;
  const run = await startWorkflow(await stack.newWorkspace(), nodes);
  const { id } = await run.at('ask');

  await temporal.workflow.getHandle(id).terminate();

  expect((await run.finished()).status).toBe('failed');
  expect((await run.node('ask')).failure.code).toBe('terminated');
});

describe('one pass, over runs that no worker serves', () => {
  const project = { workspaceId: randomUUID(), projectId: randomUUID() };
  const { signal } = new AbortController();
  let db, temporal;
  beforeAll(async () => (db = await databaseWith(stack, [project])));
  beforeEach(() => {
    const address = stack.record.temporalAddress;
    temporal = new Temporal({
      address,
      namespace: 'default',
      taskQueue: randomUUID(),
      access: { tls: false },
    });
  });
  afterEach(async () => {
    for (const { id } of await db.run.findMany()) await temporal.terminate(id, 'The test has ended');
    await temporal.close();
    await db.run.deleteMany({ where: { parentRunId: { not: null } } });
    await db.run.deleteMany();
  });
  afterAll(() => db.$disconnect());

  const servicesOf = (engine) => ({ db, temporal, log: pino({ enabled: false }), settings: { engine } });
  const pass = () => lostRunWatch(servicesOf('leader'), {})(signal);
  const statesOf = (runs) => Promise.all(runs.map(({ id }) => temporal.stateOf(id)));
  const add = ({ ageSeconds = 60, ...columns } = {}) =>
    insertRun(db, {
      ...{ ...project, kind: 'workflow', executor: 'workflowRun', status: 'waiting' },
      createdAt: new Date(Date.now() - ageSeconds * 1000),
      ...columns,
    });
  async function addListed(columns?) {
    const run = await add(columns);
    await temporal.start(run);
    await until('the list to have it', async () => (await temporal.listOpen()).has(run.id));
    return run;
  }

  test('starts what is missing, except a node that its parent may be about to start', async () => {
    const parent = await addListed();
    const node = (nodeId, ageSeconds) => add({ parentRunId: parent.id, nodeId, ageSeconds });
    const runs = [
      await add(),
      await add({ status: 'running' }),
      await node('old', 60),
      await node('new', 10),
    ];

    await pass();

    expect(await statesOf(runs)).toEqual(['open', 'open', 'open', 'missing']);
  });

  test('asks about only a sample of the runs that are listed', async () => {
    await Promise.all(Array.from({ length: SAMPLE_SIZE + 5 }, () => addListed()));
    const stateOf = jest.spyOn(temporal, 'stateOf');

    await pass();

    expect(stateOf).toHaveBeenCalledTimes(SAMPLE_SIZE);
  });

  test.each([
    ['has outlived its workflows', async (runs) => new Set(runs.map(({ id }) => id))],
    ['fails', () => Promise.reject(new Error('The visibility store is down'))],
  ])('asks about every run if the list %s', async (_, list) => {
    const runs = await Promise.all(Array.from({ length: SAMPLE_SIZE + 5 }, () => add()));
    temporal.listOpen = () => list(runs);

    await pass();

    expect(await statesOf(runs)).toEqual(runs.map(() => 'open'));
  });

  test('finds a terminated run that the list still shows as open', async () => {
    const { id } = await addListed({ status: 'running', engine: 'far' });
    await temporal.terminate(id, 'By an operator');
    temporal.listOpen = async () => new Set([id]);

    await pass();

    expect(await db.run.findUnique({ where: { id } })).toMatchObject({ wakeDueAt: expect.any(Date) });
  });

  test('is not needed to start a root that takes no slot', async () => {
    const root = { status: 'queued', ageSeconds: 0 };
    const runs = [await add(root), await add({ ...root, kind: 'shell', executor: 'stepRun' })];

    await sweepInstall(servicesOf('leader'), {});

    expect(await statesOf(runs)).toEqual(['open', 'open']);
  });

  test("hands a terminated run to its engine's worker, and to no other", async () => {
    const run = await addListed({ status: 'running', engine: 'far' });
    await temporal.terminate(run.id, 'By an operator');
    await until('the list to lack it', async () => !(await temporal.listOpen()).has(run.id));
    const salvagedBy = async (engine) => {
      const ids = [];
      await sweepEngine(servicesOf(engine), { inBackground: (id) => ids.push(id) });
      return ids;
    };
    expect(await salvagedBy('far')).toEqual([]);

    await pass();

    await until('its worker to take it', async () => (await salvagedBy('far')).includes(run.id));
    expect(await salvagedBy('near')).toEqual([]);
  });
});
