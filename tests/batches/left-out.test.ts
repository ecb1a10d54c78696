import { endOfBatch } from '../../domain/batch/ending';
import { leftOutTimes, viewOf } from '../../domain/batch/view';
import { failure } from '../../domain/run/failure';
import { World } from './world';

const HOUR = 3_600_000;

test('an item is left out when it is rejected, however long after its work', () => {
  const world = new World({ a: {} }).run();
  world.now += 9 * HOUR;
  world.decide({ choice: 'reject' });

  expect([...leftOutTimes(world.read())]).toEqual([['a', new Date(world.now).toISOString()]]);
});

test('a batch that stalls after a first round leaves the rest out at its end, and each says why', () => {
  const world = new World({ a: {}, b: {} })
    .run()
    .approve({ items: ['a'] })
    .run();
  const { status, outcome, output } = endOfBatch(world.read(), failure('setup_failed', 'The setup failed'));
  const finishedAt = world.now + HOUR;
  const rows = { ...world.read(), status, finishedAt, ...(output as object) };

  expect(outcome).toBe('partial');
  expect(viewOf(rows).items[1].reason).toMatch(/^The batch ended before it landed\..*The setup failed/);
  expect([...leftOutTimes(rows)]).toEqual([['b', new Date(finishedAt).toISOString()]]);
});
