import fc from 'fast-check';
import { fanOf, moveInFan } from '../../domain/workflow/branching';
import { hasBranches, outcomesOf } from '../../domain/workflow/definition';
import { readWorkflow } from '../../domain/workflow/read';
import { moveInSequence } from '../../domain/workflow/routing';
import {
  afterHuman,
  afterNode,
  EMPTY_TRAIL,
  mergeTrails,
  uncheckedCommit,
} from '../../domain/workflow/trail';

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const retry = maybe(fc.constantFrom(1, { attempts: 3, on: ['error', 'failed'] }));

/** Bodies whose routes go anywhere. Most nodes lead on to the next, so that many bodies are reachable throughout. */
function body(depth) {
  return fc.integer({ min: 1, max: 4 }).chain((size) => {
    const target = fc.nat(size - 1).map((index) => `n${index}`);
    const nodes = Array.from({ length: size }, (_, index) =>
      fc
        .tuple(
          action(depth),
          retry,
          maybe(fc.integer({ min: 1, max: 3 })),
          maybe(target),
          maybe(target),
          maybe(target),
        )
        .map(([settings, retry, maxVisits, failed, error, exhausted]) => {
          const onward = index + 1 < size ? `n${index + 1}` : undefined;
          const next = {
            [settings.kind === 'human' ? 'approve' : 'succeeded']: onward,
            failed,
            error,
            exhausted: maxVisits && exhausted,
          };
          return [`n${index}`, { ...settings, retry, maxVisits, next }];
        }),
    );
    return fc.tuple(...nodes).map(Object.fromEntries);
  });
}

function action(depth) {
  const leaf = fc.constantFrom(
    { kind: 'agent', prompt: 'x' },
    { kind: 'gate', run: 'x' },
    { kind: 'human', timeout: '1h' },
  );
  if (depth === 0) return leaf;
  const pick = fc.constantFrom('merge', 'first', { human: {} }, { judge: { prompt: 'x', retry: 1 } });
  const fan = { kind: fc.constant('workflow'), pick, concurrency: maybe(fc.constantFrom(1, 2)) };
  return fc.oneof(
    leaf,
    fc.record({ kind: fan.kind, nodes: body(depth - 1) }),
    fc.record({ ...fan, parallel: fc.record({ a: leaf, b: leaf, c: action(depth - 1) }) }),
    fc.record({ ...fan, each: fc.constantFrom([], [1, 2]), nodes: body(depth - 1) }),
  );
}

/** Plays a group to its end, with outcomes and finishing order drawn from `choose`. */
function play(group, choose, budget) {
  const steps = new Map();
  const nodes = new Map();
  let now = 0;
  const finish = (step, end) => Object.assign(step, end, { finishedAt: ++now });

  for (;;) {
    if (budget.moves-- < 0) throw new Error('The workflow does not end');
    const latest = [...steps.values()];
    const active = latest.filter(({ finishedAt }) => !finishedAt);
    const fan = hasBranches(group) && fanOf(group, group.each?.length, group.concurrency);
    const move = fan
      ? moveInFan(fan, latest, now, choose([...steps.keys()]))
      : moveInSequence(group.nodes, latest, now);
    if (active.length > (fan ? fan.concurrency : 1)) throw new Error('Too many nodes run at once');

    if (move.type === 'end' || move.type === 'merge') {
      if (active.length > 0) throw new Error('A body ended while one of its nodes ran');
      return move.conclusion ?? { status: 'succeeded', outcome: 'succeeded', failure: null };
    }
    if (move.type === 'cancel') {
      for (const step of move.steps) finish(step, { status: 'cancelled', outcome: null });
    }
    for (const { node, visit, retry } of move.entries ?? []) {
      if (visit > (node.maxVisits ?? Infinity) || retry >= (node.retry?.attempts ?? 1)) {
        throw new Error('A cap was passed');
      }
      steps.delete(node.name);
      steps.set(node.name, {
        nodeId: node.name,
        visit,
        retry,
        status: 'running',
        outcome: null,
        failure: null,
        finishedAt: null,
      });
      nodes.set(node.name, node);
    }
    if (move.type !== 'wait') continue;
    if (active.length === 0) {
      if (!(move.until > now)) throw new Error('The workflow waits for nothing');
      now = move.until;
      continue;
    }
    const step = choose(active);
    const node = nodes.get(step.nodeId);
    finish(step, node.kind === 'workflow' ? play(node, choose, budget) : endOfLeaf(node, choose));
  }
}

function endOfLeaf(node, choose) {
  const outcome = choose(outcomesOf(node).filter((each) => each !== 'exhausted'));
  const failed = ['error', 'timeout'].includes(outcome) || (outcome === 'failed' && node.kind !== 'human');
  return {
    outcome,
    status: failed ? 'failed' : 'succeeded',
    failure: failed ? { code: 'agent_error', message: 'x' } : null,
  };
}

test('every generated workflow is refused, or ends whatever its nodes do', () => {
  const seen = { refused: 0, succeeded: 0, failed: 0 };
  fc.assert(
    fc.property(body(1), fc.array(fc.nat(), { minLength: 1 }), (nodes, draws) => {
      const { definition } = readWorkflow(JSON.stringify({ name: 'generated', nodes }));
      let draw = 0;
      const choose = (options) => options[draws[draw++ % draws.length] % options.length];
      const end = definition && play(definition, choose, { moves: 100_000 });

      seen[end?.status ?? 'refused']++;
      if (end) expect(end.failure !== null).toBe(end.status === 'failed');
    }),
    { seed: 20_260_101, numRuns: 2000 },
  );

  expect(Math.min(...Object.values(seen))).toBeGreaterThan(40);
});

describe('the trail', () => {
  const gate = (trail, node, commit, passed = true) => afterNode(trail, { node, commit, passed });

  test('lets a failure in one merged branch outweigh a pass of the same name in another', () => {
    const branches = [gate(EMPTY_TRAIL, 'test', 'older'), gate(EMPTY_TRAIL, 'test', 'same', false)];

    expect(uncheckedCommit(mergeTrails(EMPTY_TRAIL, branches, 'same'), 'same', ['test']).message).toContain(
      'test has not passed',
    );
  });

  test.each([
    [['approve'], 'approve', [false, false, true]],
    [['Approve', 'Reject'], 'Reject', [true, false, false]],
    [['ship', 'no'], 'no', [true, false, true]],
    [['approve'], 'timeout', [true, true, true]],
  ])(
    'with the choices %j, %s is refused by requires, on its commit, on a later one: %j',
    (choices, outcome, expected) => {
      const trail = afterHuman(EMPTY_TRAIL, 'review', 'seen', choices, outcome);
      const refusals = [
        uncheckedCommit(trail, 'seen', ['review']),
        uncheckedCommit(trail, 'seen'),
        uncheckedCommit(trail, 'later'),
      ];

      expect(refusals.map(Boolean)).toEqual(expected);
    },
  );

  test('of merged branches is the same in any order', () => {
    const before = gate(EMPTY_TRAIL, 'early', 'base');
    const [fresh, stale] = [gate(before, 'test', 'new'), gate(before, 'test', 'base')];
    const refused = (...branches) =>
      uncheckedCommit(mergeTrails(before, branches, 'new'), 'new', ['test']) !== null;

    expect([
      refused(fresh, before),
      refused(before, fresh),
      refused(fresh, stale),
      refused(stale, fresh),
    ]).toEqual([false, false, true, true]);
  });
});
