// The order of the queue, on a database that no worker reads.
import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { failed } from '../../domain/engine/health';
import { readPlaces } from '../../operations/runs/queue';
import { assignSlots, reportEngine } from '../../store/engines';
import { sharedStack } from '../support/stack';
import { databaseWith, insertRun } from './database';

const PRIORITIES = ['high', 'normal', 'low'];
const MAX_OVERTAKEN = 10;
const workspaces = [0, 1, 2].map(() => randomUUID());
const projects = workspaces.flatMap((workspaceId) =>
  [0, 1].map(() => ({ workspaceId, projectId: randomUUID() })),
);

let db;
beforeAll(async () => (db = await databaseWith(await sharedStack(), projects)));
afterAll(() => db.$disconnect());

async function reset(slots) {
  await db.run.deleteMany();
  await db.lastServed.deleteMany();
  await db.engine.deleteMany();
  await reportEngine(db, { name: 'local', slots, checks: [] });
}

const add = ({ project = 0, priority = 'normal', isUnattended = false } = {}) =>
  insertRun(db, { ...projects[project], priority, isUnattended });

async function addAll(arrivals) {
  const runs = [];
  for (const arrival of arrivals) runs.push(await add(arrival));
  return runs;
}

const handOut = async () => (await assignSlots(db)).map(({ runId }) => runId);
const finish = (id) =>
  db.run.update({ where: { id }, data: { status: 'succeeded', finishedAt: new Date() } });

/** With one slot. */
async function serveNext() {
  const [id] = await handOut();
  await finish(id);
  return id;
}

async function inOrderOfPlaces(runs) {
  const ids = runs.map(({ id }) => id);
  const order = [];
  for (const workspaceId of workspaces) {
    for (const [id, { place }] of await readPlaces(db, { workspaceId }, ids)) order[place - 1] = id;
  }
  return order;
}

const arrival = fc.record({
  project: fc.nat(projects.length - 1),
  priority: fc.constantFrom(...PRIORITIES),
  isUnattended: fc.boolean(),
});
const arrivals = (minLength, maxLength) => fc.array(arrival, { minLength, maxLength });
const check = (numRuns, ...property) => fc.assert(fc.asyncProperty(...property), { seed: 20, numRuns });

/** The rule of the docs, for one slot. Runs that it cannot tell apart are all allowed. */
function allowedNext(queued, held, served) {
  const least = (runs, measure) => runs.filter((run) => measure(run) === Math.min(...runs.map(measure)));
  const fairest = (runs, key) => {
    const fewest = least(runs, (run) => held.filter((other) => other[key] === run[key]).length);
    return least(fewest, (run) => served.findLastIndex((other) => other[key] === run[key]));
  };
  return Object.values(groupBy(fairest(queued, 'workspaceId'), 'workspaceId')).flatMap((runs) => {
    const own = served.filter(({ workspaceId }) => workspaceId === runs[0].workspaceId);
    if (own.length - 1 - own.findLastIndex(({ wasOldest }) => wasOldest) >= MAX_OVERTAKEN) return runs[0];
    const urgent = least(runs, (run) => 2 * PRIORITIES.indexOf(run.priority) + Number(run.isUnattended));
    return Object.values(groupBy(fairest(urgent, 'projectId'), 'projectId')).map(([first]) => first);
  });
}

function groupBy(runs, key) {
  const groups = {};
  for (const run of runs) (groups[run[key]] ??= []).push(run);
  return groups;
}

test('as runs come and go, each slot goes to the run that the rule names, which was shown as next', () => {
  const step = fc.record({ comes: arrivals(0, 3), ends: fc.nat() });
  return check(
    6,
    fc.integer({ min: 1, max: 4 }),
    fc.array(step, { minLength: 30, maxLength: 30 }),
    async (slots, steps) => {
      await reset(0);
      let queued = await addAll(Array(slots).fill({}));
      const [held, served] = [[], []];
      for (const { comes, ends } of steps) {
        queued.push(...(await addAll(comes)));
        // The slots open one by one.
        if (held.length === slots) await finish(held.splice(ends % slots, 1)[0].id);
        await reportEngine(db, { name: 'local', slots: held.length + 1, checks: [] });

        const shown = await inOrderOfPlaces(queued);
        expect(shown.toSorted()).toEqual(queued.map(({ id }) => id).toSorted());
        expect(await handOut()).toEqual(shown.slice(0, 1));
        const next = queued.find(({ id }) => id === shown[0]);
        if (!next) continue;
        expect(allowedNext(queued, held, served)).toContain(next);

        served.push({
          ...next,
          wasOldest: next === queued.find((run) => run.workspaceId === next.workspaceId),
        });
        held.push(next);
        queued = queued.filter((run) => run !== next);
      }
    },
  );
});

test('slots that open at once are filled in the order shown, and only once, whoever asks', () =>
  check(8, fc.integer({ min: 2, max: 12 }), arrivals(12, 25), async (slots, list) => {
    await reset(slots);
    const shown = await inOrderOfPlaces(await addAll(list));

    expect((await Promise.all([1, 2, 3, 4].map(handOut))).flat()).toEqual(shown.slice(0, slots));
  }));

test('with one slot, workspaces take turns, whatever priorities their runs have', () =>
  check(8, arrivals(10, 20), async (list) => {
    await reset(1);
    const runs = await addAll(list);
    const turns = [];
    while (turns.length < runs.length) {
      const id = await serveNext();
      turns.push(runs.find((run) => run.id === id).workspaceId);
    }

    const rounds = runs.flatMap((_, round) =>
      Object.values(groupBy(runs, 'workspaceId')).flatMap((own) => own[round]?.workspaceId ?? []),
    );
    expect(turns).toEqual(rounds);
  }));

test('urgent runs that never stop coming overtake the least urgent ten times, and no more', async () => {
  await reset(1);
  const low = await addAll(Array(2).fill({ priority: 'low', isUnattended: true }));
  const served = [];
  for (let count = 0; count < 22; count++) {
    await add({ project: count % 2, priority: 'high' });
    served.push(await serveNext());
  }

  expect(low.map(({ id }) => served.indexOf(id))).toEqual([MAX_OVERTAKEN, 2 * MAX_OVERTAKEN + 1]);
});

test('background work that has had a slot, and was answered, goes before that which has not', async () => {
  await reset(1);
  const [asked] = await addAll([{ isUnattended: true }, { project: 1, isUnattended: true }]);
  await handOut();
  await db.run.update({ where: { id: asked.id }, data: { engine: null, turn: 2 } });

  expect(await handOut()).toEqual([asked.id]);
});

describe('the slot of a tree that is between two steps', () => {
  async function endStep({ secondsAgo = 0, priority = 'normal', ...columns } = {}) {
    await reset(1);
    const group = { kind: 'workflow', executor: 'workflowRun', status: 'running' };
    const tree = await insertRun(db, { ...projects[0], ...group, ...columns });
    const addStep = (nodeId, own) =>
      insertRun(db, { ...projects[0], priority, nodeId, rootRunId: tree.id, parentRunId: tree.id, ...own });
    const finishedAt = new Date(Date.now() - secondsAgo * 1000);
    await addStep('first', { status: 'succeeded', engine: 'local', finishedAt });
    return addStep;
  }

  test.each([
    ['background work', {}, { isUnattended: true }],
    ['a lower priority, also of another project', { priority: 'high' }, { project: 1 }],
  ])('is kept from %s, and goes to its next step', async (_, tree, rival) => {
    const addStep = await endStep(tree);
    await add(rival);
    expect(await handOut()).toEqual([]);

    const { id } = await addStep('second');
    expect(await handOut()).toEqual([id]);
  });

  test.each([
    ["a person's start", {}, {}],
    ['a higher priority', {}, { isUnattended: true, priority: 'high' }],
    ['another workspace', {}, { isUnattended: true, project: 2 }],
    ['background work, if the tree waits', { status: 'waiting' }, { isUnattended: true }],
    ['background work, if the tree takes long', { secondsAgo: 11 }, { isUnattended: true }],
  ])('goes to %s', async (_, tree, rival) => {
    await endStep(tree);
    const { id } = await add(rival);
    expect(await handOut()).toEqual([id]);
  });

  test('is kept while another branch is open, but only until the tree has been woken', async () => {
    const addStep = await endStep({ wakeDueAt: new Date() });
    await addStep('other', { status: 'running', engine: 'far' });
    const { id } = await add({ isUnattended: true });
    expect(await handOut()).toEqual([]);

    await db.run.updateMany({ where: { kind: 'workflow' }, data: { wakeDueAt: null } });
    expect(await handOut()).toEqual([id]);
  });
});

test('an engine that is short of disk gets no run, though it is the only one, and the run says why', async () => {
  await reset(0);
  const run = await add();
  const wait = async () => (await readPlaces(db, run, [run.id])).get(run.id);
  expect(await wait()).toEqual({ place: 1, reason: 'No worker is running, or none has slots.' });

  await reportEngine(db, { name: 'local', slots: 1, checks: [failed('disk', 'is nearly full')] });
  expect(await handOut()).toEqual([]);
  expect(await wait()).toEqual({ place: 1, reason: 'Every engine is short of disk space.' });

  await reportEngine(db, { name: 'other', slots: 1, checks: [failed('gateway', 'does not start')] });
  expect(await wait()).toEqual({ place: 1, reason: null });
  expect(await assignSlots(db)).toEqual([{ runId: run.id, engine: 'other' }]);
});

test('an engine that is still building its image gets runs only while no other is ready', async () => {
  await reset(1);
  const checks = [{ name: 'image', status: 'warning', detail: 'is being built' }];
  await reportEngine(db, { name: 'new', slots: 1, checks });
  await addAll([{}, {}]);
  expect(await assignSlots(db)).toMatchObject([{ engine: 'local' }]);

  await reportEngine(db, { name: 'local', slots: 0, checks: [] });
  expect(await assignSlots(db)).toMatchObject([{ engine: 'new' }]);
});
