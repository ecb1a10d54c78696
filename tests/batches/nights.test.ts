// The world checks every move as it is made: nothing lands twice, unverified or unapproved, and nobody is blamed wrongly.
import { mayCancel, mayRetry } from '../../domain/batch/item-actions';
import { CHILDREN } from '../../domain/batch/rows';
import { randomFrom, World } from './world';

const seeds = (count) => Array.from({ length: count }, (_, index) => index + 1);
const keysUpTo = (count) => Array.from({ length: count }, (_, index) => `i${index}`);
const plain = (count) => Object.fromEntries(keysUpTo(count).map((key) => [key, {}]));

function randomWorld(seed, odds, behaviours) {
  const { below, chance, oneOf } = randomFrom(seed);
  const keys = keysUpTo(1 + below(9));
  const items = keys.map((key, index) => [
    key,
    {
      needs: keys.slice(0, index).filter(() => chance(0.2)),
      does: chance(0.3) ? oneOf(behaviours) : undefined,
      usd: below(4),
    },
  ]);
  const pairs = () =>
    keysUpTo(below(3))
      .map(() => [oneOf([...keys, 'theirs']), oneOf(keys)])
      .filter(([a, b]) => a !== b);
  return new World(Object.fromEntries(items), {
    ...{ seed, odds, clashes: pairs(), culprits: pairs() },
    land: oneOf(['merge', 'pull_request']),
    failsAs: oneOf(['command_failed', 'command_failed', 'timeout']),
    concurrency: oneOf([null, 1, 2, 10]),
    budgetUsd: odds.failure && chance(0.3) ? 1 + below(20) : null,
    readyIn: chance(0.4) ? below(400) : undefined,
    red: chance(0.2) ? ['lint'] : [],
  });
}

/** Somebody does one thing that the planner has no say in. */
function meddle(world) {
  const { oneOf } = world.random;
  const { key, state, pullRequest, landingId } = oneOf(world.view().items);
  const acts = [
    () => world.moveBase(oneOf([{}, { adds: 'theirs' }, { red: ['lint'] }, { red: [] }, { reshapes: key }])),
    () => mayCancel(state) && world.choose(key, 'cancel'),
    () => mayRetry(state) && world.choose(key, 'retry'),
    () => ['ready', 'published'].includes(state) && world.reopen(key),
    () => state === 'published' && world.moveBase().renew(key),
    () => state === 'published' && pullRequest && world.merge(world.rows.find(({ id }) => id === landingId)),
  ];
  oneOf(acts)();
}

function decideAnyhow(world) {
  const { chance, oneOf } = world.random;
  const offered = world.view().items.filter(({ isOffered }) => isOffered);
  // The first of a list needs none of the others.
  const subset = offered.slice(0, 1 + world.random.below(offered.length)).map(({ key }) => key);
  const items = chance(0.2)
    ? offered
        .filter(({ needs }) => needs.length === 0)
        .slice(-1)
        .map(({ key }) => key)
    : subset;
  // The base has often moved by the morning.
  const change = oneOf([{}, { adds: 'theirs' }, { red: ['lint'] }, { reshapes: oneOf(offered).key }]);
  if (chance(0.4)) world.moveBase(change);
  const choice = chance(0.15) ? 'reject' : 'approve';
  world.decide({
    choice,
    items: chance(0.5) && items.length > 0 ? items : undefined,
    waive: world.approval().offer.unverified,
  });
}

function play(world, { meddlings = 0, decide }) {
  for (let count = 0, left = meddlings; ; count++) {
    if (count > 3000) throw new Error('The batch does not end');
    const until = world.advance();
    if (world.end) return;
    const asking = world.view().items.find(({ state }) => state === 'asking');
    if (left > 0 && world.random.chance(0.15)) {
      left--;
      meddle(world);
    } else if (world.approval() && world.random.chance(0.3)) decide(world);
    else if (world.tick(until)) continue;
    else if (world.approval()) decide(world);
    else if (asking) world.answer(asking.key);
    else throw new Error(`The batch waits for nothing: ${JSON.stringify(world.states())}`);
  }
}

/** `NIGHTS=5000` searches further. */
function forEachSeed(count, check) {
  for (const seed of seeds(Number(process.env.NIGHTS ?? count))) {
    try {
      check(seed);
    } catch (error) {
      error.message = `With the seed ${seed}: ${error.message}`;
      throw error;
    }
  }
}

const approveAll = (world) => world.approve({ waive: world.approval().offer.unverified });

test('whatever happens in a night, the batch ends, and says of each item what became of it', () => {
  const outcomes = new Set();
  forEachSeed(140, (seed) => {
    const luck = [{}, { outage: 0.2 }, { flake: 0.15 }, { busyBase: 0.5 }, { refusal: 0.3 }][seed % 5];
    const odds = { failure: 0.05, reopening: true, ...luck };
    const world = randomWorld(seed, odds, ['fail', 'nothing', 'ask', 'not mend']);
    play(world, { meddlings: seed % 7, decide: decideAnyhow });

    outcomes.add(world.end.outcome);
    for (const { state, reason, runId } of world.view().items) {
      if (state === 'landed' && world.settings.land === 'merge') expect(world.landed).toContain(runId);
      if (state !== 'landed' && state !== 'published') expect(reason).toEqual(expect.any(String));
    }
    const isWhole = world
      .view()
      .items.every(({ state }) => ['landed', 'published', 'unchanged'].includes(state));
    if (['succeeded', 'unchanged'].includes(world.end.outcome)) expect(isWhole).toBe(true);
  });
  expect([...outcomes]).toEqual(
    expect.arrayContaining(['succeeded', 'partial', 'unchanged', 'failed', null]),
  );
});

test('where every agent can mend its work, all of it lands, and the base is green at the end', () => {
  forEachSeed(60, (seed) => {
    const world = randomWorld(seed, {}, ['ask']);
    world.settings.land = 'merge';
    play(world, { decide: approveAll });

    expect(world.end).toMatchObject({ outcome: 'succeeded', message: `${world.items.length} landed` });
    expect(world.trees.get(world.head).patches.size).toBe(world.items.length);
    expect(world.isRed(world.head)).toBe(false);
  });
});

test('a cancelled batch ends, at whatever step, and starts nothing more', () => {
  forEachSeed(24, (seed) => {
    const world = randomWorld(seed, {}, ['ask']);
    world.run(() => world.rows.length > seed % 12);
    const { length } = world.rows;

    expect(world.cancel().run().end.status).toBe('cancelled');
    expect(world.rows).toHaveLength(length);
    expect(world.view().items.filter(({ state }) => state !== 'left_out' && state !== 'blocked')).toEqual([]);
  });
});

describe.each([1, 2, 3, 7, 20, 200])('among %i items', (count) => {
  const settings = { concurrency: 50 };
  const verifications = (world) => world.named(CHILDREN.verification).length;

  test('with no fault, putting them together costs one verification', () => {
    const world = new World(plain(count), settings).run().approve().run();

    expect(world.end.outcome).toBe('succeeded');
    expect([verifications(world), world.named(CHILDREN.base).length]).toEqual([1, 1]);
  });

  test('one culprit costs at most 2 log2(N) + 3, and only it is sent back', () => {
    const places = keysUpTo(count).filter((_, index) => count <= 20 || index === 150);
    for (const key of places) {
      const world = new World(plain(count), { ...settings, culprits: [['theirs', key]] });
      world.run(() => world.rows.length > 1).moveBase({ adds: 'theirs' });
      world.run().approve().run();

      expect(world.end.outcome).toBe('succeeded');
      expect(world.moves.filter(({ type }) => type === 'sendBack')).toMatchObject([{ key }]);
      expect(verifications(world)).toBeLessThanOrEqual(2 * Math.log2(count) + 3);
    }
  });
});
