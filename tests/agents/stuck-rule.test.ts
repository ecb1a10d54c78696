import fc from 'fast-check';
import { afterCall, END_AFTER_CALLS, LONGEST_CYCLE, NO_REPEATS, sameness } from '../../domain/agent/stuck';

fc.configureGlobal({ seed: 20_260_101, numRuns: 200 });

/** Each finding with the number of its call, up to the end of the run. */
function findingsIn(calls, workAfter = undefined) {
  const findings = [];
  let repeats = NO_REPEATS;
  for (const [index, call] of calls.entries()) {
    const next = afterCall(repeats, { call, work: workAfter?.(index) });
    repeats = next.repeats;
    if (next.finding) findings.push({ ...next.finding, call: index + 1 });
    if (next.finding?.verdict === 'stuck') break;
  }
  return findings;
}

const cycles = fc.array(fc.constantFrom('a', 'b', 'c', 'd', 'e'), { minLength: 1, maxLength: LONGEST_CYCLE });
const rounds = (cycle, length) => Array.from({ length }, (_, index) => cycle[index % cycle.length]);
const distinct = (length) => Array.from({ length }, (_, index) => `step ${index}`);

test('a cycle gets one warning, some calls to heed it, and an end within 20 calls, whatever came before', () => {
  fc.assert(
    fc.property(fc.nat(50), cycles, (before, cycle) => {
      const [warning, end, ...more] = findingsIn([...distinct(before), ...rounds(cycle, 100)]);

      expect([warning.verdict, end.verdict, more]).toEqual(['warn', 'stuck', []]);
      expect(end.call - warning.call).toBeGreaterThan(LONGEST_CYCLE);
      expect(end.call - before).toBeLessThan(20);
    }),
  );
});

test('no run ends without a warning', () => {
  const bursts = fc.array(fc.tuple(cycles, fc.nat(30)), { maxLength: 8 });
  fc.assert(
    fc.property(bursts, (parts) => {
      expect(findingsIn(parts.flatMap(([cycle, length]) => rounds(cycle, length)))[0]?.verdict).not.toBe(
        'stuck',
      );
    }),
  );
});

test('a cycle with one call that makes progress is left alone', () => {
  fc.assert(
    fc.property(cycles, (cycle) => {
      expect(findingsIn(distinct(40).flatMap((progress) => [...cycle, progress]))).toEqual([]);
    }),
  );
});

test('a cycle that keeps changing the files is left alone, but not one that changes them back and forth', () => {
  fc.assert(
    fc.property(cycles, (cycle) => {
      const calls = rounds(cycle, 100);

      expect(findingsIn(calls, (index) => `round ${Math.floor(index / cycle.length)}`)).toEqual([]);
      expect(findingsIn(calls, (index) => `place ${index % cycle.length}`).at(-1)).toMatchObject({
        verdict: 'stuck',
        call: END_AFTER_CALLS,
      });
    }),
  );
});

test('an agent that leaves its cycle in time goes on, and is not warned of the same one twice', () => {
  fc.assert(
    fc.property(cycles, (cycle) => {
      const almost = rounds(cycle, END_AFTER_CALLS - 1);

      expect(findingsIn([...almost, 'other', ...almost])).toMatchObject([{ verdict: 'warn' }]);
    }),
  );
});

test('another cycle gets a warning of its own', () => {
  const findings = findingsIn([...rounds(['a'], 12), ...rounds(['b', 'c'], 30)]);

  expect(findings).toMatchObject([
    { verdict: 'warn', period: 1 },
    { verdict: 'warn', period: 2 },
    { verdict: 'stuck', period: 2 },
  ]);
});

const getting = (result, input = {}) =>
  sameness({ name: 'Bash', input: { command: 'npm test', ...input }, result });

test.each([
  ['Time: 1.52 s', 'Time: 12.9 s'],
  ['✕ adds (12 ms)', '✕ adds (7 ms)'],
  ['✕ adds (1 ms)\n', '✕ adds\n'],
  ['1 failed in 0.03s', '1 failed in 0.11s'],
  ['# duration_ms 51.2031', '# duration_ms 49.88'],
  ['real\t0m0.004s', 'real\t1m2.130s'],
  ['2031-04-05T06:07:08.123Z refused', '2031-04-05T06:07:19.004Z refused'],
  ['Sat Apr  5 06:07:08 UTC 2031', 'Sat Apr  5 06:08:11 UTC 2031'],
  ['failed at 1798218917369', 'failed at 1798218919001'],
  ['_logs/2031-04-05T06_07_08_123Z-debug-0.log', '_logs/2031-04-05T06_07_11_456Z-debug-0.log'],
  ['request 737937e5-d7a2-4d86-8217-6a7f736469bf', 'request 18b17cbe-4973-4c1f-b0ad-59351d76c0f2'],
  ['<Cart object at 0x7f3a2c1b9d60>', '<Cart object at 0x7f11aa0b3e10>'],
  ['Job failed (id: 48213)', 'Job failed (id: 907)'],
  ['(node:812) Warning', '(node:1033) Warning'],
  ['Exit Code: 1\nProcess Group PGID: 88', 'Exit Code: 1\nProcess Group PGID: 104'],
  ['ECONNREFUSED 127.0.0.1:41233', 'ECONNREFUSED 127.0.0.1:39001'],
  ['No such file: /tmp/tmp.Xk3aPq/out', 'No such file: /tmp/tmp.b9Lm2Z/out'],
])('%j is the same result as %j', (one, other) => {
  expect(getting(one)).toBe(getting(other));
});

test.each([
  ['7', '8'],
  ['41%', '42%'],
  ['3 of 20 shards done in 4 s', '4 of 20 shards done in 4 s'],
  ['5 failed, 2 skipped', '4 failed, 2 skipped'],
  ['processed 1200000 rows', 'processed 1300000 rows'],
  ['at cart.js:12:5', 'at cart.js:14:5'],
  ['Expected: 10.5', 'Expected: 10.4'],
  ['pending', 'running'],
])('%j is another result than %j', (one, other) => {
  expect(getting(one)).not.toBe(getting(other));
});

test("a call's description does not count, and the rest of its input does, timings too", () => {
  expect(getting('', { description: 'Run the tests' })).toBe(getting('', { description: 'Try again' }));
  expect(getting('', { command: 'app --wait 100ms' })).not.toBe(getting('', { command: 'app --wait 200ms' }));
});
