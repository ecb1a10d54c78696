// The planner's rules, one at a time, in a simulated world.
import { limitFor } from '../../domain/batch/budget';
import { failureOfItem } from '../../domain/batch/item-failure';
import { CHILDREN } from '../../domain/batch/rows';
import { failure } from '../../domain/run/failure';
import { shownStatus } from '../../domain/run/shown-status';
import { World } from './world';

const night = (items, settings?) => new World(items, settings).run();
const movesOf = (world, type) => world.moves.filter((move) => move.type === type);
const keysOf = (world, type) => movesOf(world, type).map(({ key }) => key);
const landings = (world) =>
  movesOf(world, 'land').map(({ spec }) => `${spec.round}: ${spec.items.map(({ key }) => key)}`);
const refusal = (kind, words) => expect.objectContaining({ kind, message: expect.stringContaining(words) });

describe('the base', () => {
  test('a command that is red there needs a waiver by name for a merge, and none for a pull request', () => {
    const world = night({ a: {} }, { red: ['lint'] });

    expect(world.view().unverified).toEqual(['lint']);
    expect(() => world.approve()).toThrow(refusal('invalid', 'lint'));
    expect(() => world.approve({ waive: ['lint', 'test'] })).toThrow(
      refusal('invalid', 'not unverified: test'),
    );
    expect(
      world
        .approve({ waive: ['lint'] })
        .run()
        .states(),
    ).toEqual({ a: 'landed' });
    expect(
      night({ a: {} }, { red: ['lint'], land: 'pull_request' })
        .approve()
        .run()
        .states(),
    ).toEqual({ a: 'published' });
  });

  test('a command that turns red on a newer base is asked about', () => {
    const world = night({ a: {} })
      .moveBase({ red: ['lint'] })
      .approve()
      .run();

    expect(world.approval()).toMatchObject({
      reason: expect.stringContaining('not waived: lint'),
      offer: { needsWaiver: true },
    });
    expect(world.landed).toEqual([]);
  });

  test('one that gives no verdict fails the batch before anything is spent', () => {
    const world = night({ a: {} }, { faultOf: () => 'setup_failed' });

    expect(world.end.failure).toMatchObject({
      code: 'setup_failed',
      message: expect.stringMatching(/^The base's verification gave no verdict/),
    });
    expect(world.rows.map(({ nodeId }) => nodeId)).toEqual(Array(3).fill(CHILDREN.base));
    expect(world.item('a')).toMatchObject({ state: 'left_out', reason: 'The batch ended before it began.' });
  });

  test('one that gives no verdict is passed over once the branch has moved on', () => {
    const faultOf = (commit) => commit === 'base-0' && 'branch_missing';
    const world = new World({ a: {} }, { faultOf }).moveBase().run();

    expect(world.approval()).toMatchObject({ originCommit: world.head });
  });
});

describe('work', () => {
  test('items begin in order, and one that asks makes room for the next', () => {
    const world = night({ a: { does: 'ask' }, b: { needs: ['a'] }, c: {}, d: {} }, { concurrency: 1 });

    expect(keysOf(world, 'work')).toEqual(['a', 'c', 'd']);
    expect(world.view().items.slice(0, 2)).toMatchObject([
      { state: 'asking', reason: 'Which one?' },
      { state: 'waiting', reason: 'Waits for a.' },
    ]);
    expect(world.offered()).toEqual(['c', 'd']);

    world.approve().run().answer('a').run().approve().run();
    expect(landings(world)).toEqual(['1: c,d', '2: a,b']);
  });

  test('a chain needs no combination to begin on, and an item with two needs has one', () => {
    const world = night({
      a: {},
      b: { needs: ['a'] },
      c: { needs: ['b', 'a'] },
      d: {},
      e: { needs: ['c', 'd'] },
    });

    expect(movesOf(world, 'combine').map(({ nodeId }) => nodeId)).toEqual(['_needs.e', CHILDREN.candidate]);
  });

  test('needs that clash are mended before the item that needs both begins', () => {
    const world = night({ a: {}, b: {}, c: { needs: ['a', 'b'] } }, { clashes: [['a', 'b']] });

    expect(world.moves.flatMap(({ type, key }) => (key ? `${type} ${key}` : []))).toEqual([
      'work a',
      'work b',
      'sendBack b',
      'work c',
    ]);
  });

  test('an item that needs an unchanged one goes on, and one that needs a failed one waits for its retry', () => {
    const world = night({
      a: { does: 'nothing' },
      b: { needs: ['a'] },
      c: { does: 'fail' },
      d: { needs: ['c'] },
      e: { needs: ['d'] },
    });
    expect(world.states()).toEqual({ a: 'unchanged', b: 'ready', c: 'failed', d: 'blocked', e: 'blocked' });
    expect(world.item('e').reason).toContain('It needs c, which has failed');

    world.items[2].does = undefined;
    world.choose('c', 'retry').run().approve().run().approve().run();
    expect(world.end).toMatchObject({ outcome: 'succeeded', message: '4 landed, 1 unchanged' });
  });
});

describe('the budget', () => {
  const costing = (count, usd) =>
    Object.fromEntries([...'abcdefgh'.slice(0, count)].map((key) => [key, { usd }]));

  test('a tight one finishes the first items, and says why the others never began', () => {
    const world = night(costing(8, 3), { budgetUsd: 10, concurrency: 8 });

    expect(keysOf(world, 'work')).toEqual(['a', 'b', 'c']);
    expect(world.offered()).toEqual(['a', 'b', 'c']);
    expect(world.item('d')).toMatchObject({
      state: 'left_out',
      reason: expect.stringContaining('$9.00 of its $10.00'),
    });
  });

  test('an ample one holds nothing back', () => {
    const world = new World(costing(8, 1), { budgetUsd: 100, concurrency: 8 });

    expect(
      keysOf(
        world.run(() => world.rows.length > 1),
        'work',
      ),
    ).toHaveLength(8);
  });

  test('no item begins only to be stopped at once, while the first has the rest to itself', () => {
    const stopped = { does: 'overspend', usd: 10, seconds: 100 };
    const world = night({ a: { seconds: 900 }, b: stopped, c: stopped, d: {} }, { budgetUsd: 40 });

    expect(world.named('d')[0].createdAt).toBeGreaterThanOrEqual(world.named('a')[0].finishedAt);
  });

  test('a first item that spends all it may leaves the share for mending to the next', () => {
    const world = night({ ...costing(3, 1), a: { does: 'overspend', usd: 8 } }, { budgetUsd: 10 });

    expect(world.states()).toEqual({ a: 'failed', b: 'ready', c: 'left_out' });
  });

  test('an item that changes nothing does not make the others look cheap', () => {
    const world = night({ ...costing(4, 5), a: { does: 'nothing', usd: 0.1 } }, { budgetUsd: 10 });

    expect(keysOf(world, 'work')).toEqual(['a', 'b', 'c']);
    expect(world.named('c')[0].createdAt).toBeGreaterThanOrEqual(world.named('b')[0].finishedAt);
  });

  test('mending may spend all of it, a first visit less, and half is kept until the first item has finished', () => {
    expect(limitFor(10, { isSentBack: true, isBehindTheFirst: true })).toBe(10);
    expect(limitFor(10, { isSentBack: false, isBehindTheFirst: false })).toBe(8);
    expect(limitFor(10, { isSentBack: false, isBehindTheFirst: true })).toBe(5);
  });
});

describe("an item's failure", () => {
  const exited = failure('command_failed', 'The command exited with code 1');
  const from = (prefix) => ({ ...exited, message: prefix + exited.message });
  const commands = [
    { name: 'lint', passed: true },
    { name: 'test', passed: false },
  ];
  const failedTests = ['rounds up', 'rounds down', 'adds', 'carries'].map((name) => ({ name }));
  const proof = { output: { commands }, failure: exited };

  test.each([
    [
      from('work: '),
      undefined,
      'Its script exited with code 1. Read the end of its log, correct the script, and retry the item.',
    ],
    [
      from('proof: test: '),
      proof,
      "The command `test` fails on its work. It exited with code 1. Read the proof's log, mend the cause, and retry the item.",
    ],
    [
      failure('visits_exhausted', 'work has had all of its 4 visits'),
      { ...proof, failedTests, failedTestCount: 9 },
      "The command `test` fails on its work, in rounds up, rounds down, adds and 6 more. Its agent has had all of its tries. The work is kept. Read the proof's log, then tell the agent what it lacks.",
    ],
  ])('says what has failed (%#)', (cause, last, message) => {
    expect(failureOfItem(cause, last)).toEqual({ code: cause.code, message });
  });
});

describe('putting together', () => {
  test.each(['clashes', 'culprits'])(
    'of %s, one that cannot be mended is left out, and blocks those that need it',
    (kind) => {
      const world = night(
        { a: {}, b: { does: 'not mend' }, c: { needs: ['b'] }, d: {} },
        { [kind]: [['a', 'b']] },
      );

      expect(keysOf(world, 'sendBack')).toEqual(['b', 'b', 'b']);
      expect(world.states()).toEqual({ a: 'ready', b: 'left_out', c: 'blocked', d: 'ready' });
      expect(world.item('b').reason).toContain('though it was sent back 3 times');
      expect(world.approve().run().end).toMatchObject({ status: 'succeeded', outcome: 'partial' });
    },
  );

  test('items that all clash in one file are each mended once', () => {
    const keys = [...'abcdef'];
    const clashes = keys.flatMap((b, index) => keys.slice(0, index).map((a) => [a, b, 'changelog']));
    const world = night(Object.fromEntries(keys.map((key) => [key, {}])), { clashes });

    expect(keysOf(world, 'sendBack')).toEqual(keys.slice(1));
    expect(world.offered()).toEqual(keys);
  });

  test('an outage is waited out, and blames nobody', () => {
    let outages = 4;
    const world = night(
      { a: {}, b: {} },
      { faultOf: (_, isBase) => !isBase && outages-- > 0 && 'engine_lost' },
    );

    expect(keysOf(world, 'sendBack')).toEqual([]);
    expect(world.offered()).toEqual(['a', 'b']);
    const times = world.named(CHILDREN.verification).map(({ createdAt }) => createdAt);
    expect(times.at(-1) - times[0]).toBeGreaterThan(30 * 60_000);
  });

  const eight = Object.fromEntries([...'abcdefgh'].map((key) => [key, {}]));

  test.each(['timeout', 'setup_failed'])(
    'a %s that only a pair has is blamed, once the items before it have passed anew',
    (failsAs) => {
      const world = night(eight, { culprits: [['b', 'f']], failsAs });
      const blamed = world.moves.findIndex(({ type }) => type === 'sendBack');

      expect(world.moves.slice(blamed - 2, blamed + 1)).toMatchObject([
        { title: 'Verify the items up to e', afresh: true },
        { title: 'Verify the items up to f' },
        { key: 'f' },
      ]);
      expect(world.offered()).toHaveLength(8);
    },
  );

  test('a setup that fails everywhere ends the batch, blames nobody and keeps the work', () => {
    const world = night(eight, { faultOf: (_, isBase) => !isBase && 'setup_failed' });

    expect(world.end).toMatchObject({ status: 'failed', failure: { code: 'setup_failed' } });
    expect([world.named(CHILDREN.verification).length, keysOf(world, 'sendBack')]).toEqual([6, []]);
    expect(world.item('b')).toMatchObject({
      reason: expect.stringContaining('Its work is kept'),
      commit: expect.any(String),
    });
  });

  test.each([3, 4, 5])('a setup that fails %i times and then recovers blames nobody', (count) => {
    let faults = count;
    const world = night(eight, { faultOf: (_, isBase) => !isBase && faults-- > 0 && 'setup_failed' });

    expect([keysOf(world, 'sendBack'), world.offered().length]).toEqual([[], 8]);
  });
});

describe('asking', () => {
  const timed = { a: { seconds: 100 }, b: { seconds: 900 }, c: { seconds: 975 }, d: { seconds: 5000 } };

  test('readyBy is met, with all that was finished in time, and late items do not join the approval', () => {
    const world = new World(timed, { readyIn: 1000, concurrency: 4 });
    const readyBy = Date.parse(world.read().readyBy);
    world.run();

    expect(world.approval().createdAt).toBeLessThanOrEqual(readyBy);
    expect(world.offered()).toEqual(['a', 'b']);
    expect(world.item('d')).toMatchObject({ state: 'ready', isOffered: false });
    expect(world.named(CHILDREN.verification)).toHaveLength(1);
    expect(() => world.approve({ items: ['d'] })).toThrow(refusal('invalid', 'does not offer: d'));
    expect(world.approve().run().offered()).toEqual(['c', 'd']);
  });

  test('a reopened item and those that need it cannot be approved, and the others can', () => {
    const world = night({ a: {}, b: { needs: ['a'] }, c: {} }).reopen('a');
    const { commit } = world.approval();

    expect(world.view().items.map(({ isOffered }) => isOffered)).toEqual([false, false, true]);
    expect(() => world.approve({ items: ['b', 'c'] })).toThrow(refusal('conflict', 'reopened'));
    expect(() => world.approve({ commit })).toThrow(refusal('conflict', 'a, b'));
    world.approve().run();
    expect([landings(world), world.offered()]).toEqual([['1: c'], ['a', 'b']]);
  });

  test('the approval is replaced once a reopened item is ready again', () => {
    const world = night({ a: {}, b: {} }).reopen('a').run();

    expect(world.named(CHILDREN.approval).map(({ status }) => status)).toEqual(['cancelled', 'running']);
    expect(world.approval().offer.items[0].runId).toBe(world.item('a').runId);
  });

  test('a subset needs its needs', () => {
    const world = night({ a: {}, b: { needs: ['a'] }, c: { needs: ['b'] } });

    expect(() => world.approve({ items: ['c'] })).toThrow(refusal('invalid', 'need: a, b'));
  });

  test.each([
    ['culprits', 'The approved items fail without the others'],
    ['clashes', 'Without the other items, b clashes'],
  ])('a subset that splits %s comes back at once, with the reason', (kind, reason) => {
    const world = night({ a: {}, b: {}, late: { does: 'ask' } }, { [kind]: [['a', 'b']] });
    world
      .answer('late', 9000)
      .approve({ items: ['b'] })
      .run(world.approval);

    expect(world.approval().reason).toContain(reason);
    expect([world.offered(), world.landed, keysOf(world, 'sendBack')]).toEqual([['a', 'b'], [], ['b']]);
    expect(world.item('late').state).toBe('working');
  });

  test('rejecting some items offers the rest again, and rejecting all cancels the batch', () => {
    const world = night({ a: {}, b: { needs: ['a'] }, c: {} })
      .decide({ choice: 'reject', items: ['a'] })
      .run();
    expect([world.states(), world.offered()]).toEqual([{ a: 'left_out', b: 'blocked', c: 'ready' }, ['c']]);

    expect(world.decide({ choice: 'reject' }).run().end.status).toBe('cancelled');
    expect(world.item('c')).toMatchObject({ state: 'left_out', leftOutBy: 'ada' });
  });
});

describe('landing', () => {
  test('on a base that has moved, the same patches land without a new question', () => {
    const world = night({ a: {}, b: {} }).moveBase().approve().run();

    expect(world.named(CHILDREN.landing).map(({ outcome }) => outcome)).toEqual(['moved', 'landed']);
    expect(world.named(CHILDREN.approval)).toHaveLength(1);
  });

  test('a patch that has changed is asked about again', () => {
    const world = night({ a: {}, b: {} }).moveBase({ reshapes: 'b' }).approve().run();

    expect([world.approval().reason, world.landed]).toEqual([expect.stringContaining('approved: b.'), []]);
    expect(world.approve().run().end.outcome).toBe('succeeded');
  });

  test.each(['clashes', 'culprits'])(
    'an item that the new base breaks (%s) is mended and asked about, and the rest lands',
    (kind) => {
      const world = night({ a: {}, b: {}, c: {} }, { [kind]: [['theirs', 'b']] });
      world.moveBase({ adds: 'theirs' }).approve().run();

      expect([world.states(), world.offered()]).toEqual([{ a: 'landed', b: 'ready', c: 'landed' }, ['b']]);
    },
  );

  test('a base that never stops moving goes back to the person', () => {
    const world = night({ a: {} }, { odds: { busyBase: 1 } })
      .approve()
      .run();

    expect(world.approval().reason).toContain('The base moved 5 times');
    world.settings.odds = {};
    expect(world.approve().run().states()).toEqual({ a: 'landed' });
  });

  test('a subset that fails comes back even if the base never stops moving', () => {
    const world = night({ a: {}, b: {} }, { culprits: [['a', 'b']], odds: { busyBase: 1 } });

    expect(
      world
        .approve({ items: ['b'] })
        .run()
        .approval().reason,
    ).toContain('fail without the others');
  });

  test('one that fails keeps the work, says why, and is tried again only when the person says so', () => {
    const world = night({ a: {} }, { odds: { refusal: 1 } })
      .approve()
      .run();

    expect(world.approval().reason).toMatch(/^Nothing has landed. It ended as publish_failed/);
    expect(world.named(CHILDREN.landing)).toHaveLength(1);
    world.settings.odds = {};
    expect(world.approve().run().states()).toEqual({ a: 'landed' });
  });

  test('one that is under way is stopped when an item is cancelled, and the rest lands', () => {
    const world = night({ a: {}, b: {} }).approve();
    world.advance();
    world.choose('b', 'cancel').run();

    expect(world.named(CHILDREN.landing).map(({ status }) => status)).toEqual(['cancelled', 'succeeded']);
    expect(world.states()).toEqual({ a: 'landed', b: 'left_out' });
  });
});

describe('pull requests', () => {
  const published = () => {
    const world = night({ a: {}, b: {}, c: { needs: ['a'], does: 'ask' } }, { land: 'pull_request' });
    return world.approve().run();
  };

  test('a later one holds the published items that it needs, until they are merged', () => {
    expect(landings(published().answer('c').run().approve().run())).toEqual(['1: a,b', '2: a,c']);

    const world = published();
    world.merge(world.named(CHILDREN.landing)[0]).answer('c').run().approve().run();
    expect(landings(world)).toEqual(['1: a,b', '2: c']);
    expect(world.states()).toEqual({ a: 'landed', b: 'landed', c: 'published' });
  });

  test('a revised item is asked about alone, and updates its own', () => {
    const world = published().reopen('b').run();

    expect(world.offered()).toEqual(['b']);
    expect(landings(world.approve().run())).toEqual(['1: a,b', '1: a,b']);
  });

  test('a rejected revision leaves it as it was, and says so', () => {
    const world = published().reopen('b').run().decide({ choice: 'reject' }).run();

    expect(landings(world)).toEqual(['1: a,b']);
    expect(world.item('b').reason).toContain('still in its pull request');
  });

  test('one whose base has moved is verified and pushed again, with no question', () => {
    const world = published().moveBase().renew('b').run();

    expect(movesOf(world, 'land').at(-1)).toMatchObject({ originCommit: world.head, spec: { round: 1 } });
    expect(world.named(CHILDREN.approval)).toHaveLength(1);
    expect(world.states()).toMatchObject({ a: 'published', b: 'published' });
  });
});

test.each([
  [[undefined, 'nothing'], 'succeeded', '1 landed, 1 unchanged'],
  [['nothing', 'nothing'], 'unchanged', '2 unchanged'],
  [[undefined, 'fail'], 'partial', '1 landed, 1 failed'],
  [['fail', 'fail'], 'failed', '2 failed'],
])('a batch whose items do %j is shown as %s', ([a, b], shown, message) => {
  const world = night({ a: { does: a }, b: { does: b } });
  const { end } = world.approval() ? world.approve().run() : world;

  expect([shownStatus({ ...end, spec: { type: 'batch' }, parentRunId: null }), end.message]).toEqual([
    shown,
    message,
  ]);
});
