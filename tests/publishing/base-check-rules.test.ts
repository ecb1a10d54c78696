import fc from 'fast-check';
import { afterError, afterMove, nextRead } from '../../domain/pull-request/pace';
import { moveInCheck } from '../../domain/pull-request/plan';

/** Plays a check. Each gate lists its red commands by place, or gives them for each try in turn. */
function play(gates) {
  const tries = [];
  for (;;) {
    const move = moveInCheck(gates.length, tries);
    if (move.type === 'end') return [move.standing, tries.length];
    const { gate, place } = move;
    const given = gates[gate][place] ?? [];
    const red = typeof given === 'function' ? given(tries.length) : given;
    const verdict = red === 'error' ? 'none' : red.length > 0 ? 'failed' : 'passed';
    tries.push({ id: '', gate, place, verdict, red: red === 'error' ? ['run'] : red, isRepeated: false });
  }
}

test.each([
  ['gates that pass run once each', [{}, {}], 'verified', 2],
  ['a failure that does not repeat was luck', [{ merged: (n) => (n === 0 ? ['test'] : []) }], 'verified', 2],
  ['a failure that the base lacks is new', [{ merged: ['test'] }, {}], 'failed', 3],
  ['a failure that the base has gained is its own', [{ merged: ['test'], base: ['test'] }], 'base_failed', 5],
  ['a red base hides no other command', [{ merged: ['lint', 'test'], base: ['lint'] }], 'failed', 4],
  [
    'a red base hides no later gate',
    [{ merged: ['lint'], base: ['lint'] }, { merged: ['test'] }],
    'failed',
    8,
  ],
  [
    'a command that no base passes without the work excuses nothing',
    [{ merged: ['test'], base: ['test'], earlierBase: ['test'] }],
    'failed',
    6,
  ],
  ['an error says nothing', [{ merged: 'error' }], null, 2],
  ['an error on the base blames no agent', [{ merged: ['run'], base: 'error' }], 'base_failed', 5],
])('%s', (_, gates, standing, runs) => {
  expect(play(gates)).toEqual([standing, runs]);
});

const [SECOND, MINUTE, DAY] = [1000, 60_000, 86_400_000];

test('a pull request is read within seconds at first, and some hundred times in its first week', () => {
  const pull = { state: 'open', publishedAt: new Date(0), closedAt: null };
  let reads = 0;
  for (let now = 0; now < 7 * DAY; now = Number(nextRead(pull, now))) reads++;

  expect(Number(nextRead(pull, MINUTE)) - MINUTE).toBe(3 * SECOND);
  expect(reads).toBeLessThan(800);
  expect(nextRead({ ...pull, state: 'merged' }, 0)).toBeNull();
  expect(nextRead({ ...pull, state: 'closed', closedAt: new Date(0) }, 31 * DAY)).toBeNull();
});

test('a base that never rests is still checked, and no sooner than ten minutes after its first move', () => {
  fc.assert(
    fc.property(fc.integer({ min: 500, max: 9 * SECOND }), (gap) => {
      let pull = { publishedAt: new Date(0), checkedAt: null, behindSince: null, checkDueAt: null };
      for (let now = 0; !pull.checkDueAt || now < Number(pull.checkDueAt); now += gap) {
        pull = { ...pull, ...afterMove(pull, now) };
      }
      expect(Number(pull.checkDueAt)).toBe(10 * MINUTE);
    }),
    { seed: 1, numRuns: 20 },
  );
});

test('a check that ends in an error is tried three more times, ever later', () => {
  const minutes = [1, 2, 3, 4].map((tries) => afterError(tries, 0)?.checkDueAt.getTime() / MINUTE || null);
  expect(minutes).toEqual([10, 60, 360, null]);
});

test('an old pull request rests between checks', () => {
  const pull = { publishedAt: new Date(0), checkedAt: new Date(DAY), behindSince: null };
  expect(Number(afterMove(pull, DAY).checkDueAt) - DAY).toBe(72 * MINUTE);
});
