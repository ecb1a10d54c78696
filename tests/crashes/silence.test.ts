import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { awakeTimeout } from '../../domain/common/awake-time';
import { UninterruptedTime } from '../../domain/engine/uninterrupted-time';
import { readSettings } from '../../server/settings';

test("time in which a worker was away, or its query hung, does not count as another's silence", () => {
  const watched = new UninterruptedTime(20);

  expect([1000, 1015, 1030, 9000, 9010].map((now) => watched.checkedAt(now))).toEqual([0, 15, 30, 0, 10]);
});

test('a timeout outlasts a freeze of its process, and then still comes', async () => {
  const timeout = awakeTimeout(1000);
  const byTheCalendar = delay(1000);

  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
  await byTheCalendar;

  expect(timeout.aborted).toBe(false);
  await once(timeout, 'abort');
  expect(timeout.reason.name).toBe('TimeoutError');
});

test.each(['6m', '6mo', '180'])('RUNTREE_KEEP_LOGS=%s is refused, and not taken for minutes', (value) => {
  expect(() => readSettings({ RUNTREE_KEEP_LOGS: value })).toThrow(/RUNTREE_KEEP_LOGS.*180d/);
});
