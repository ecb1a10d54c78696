// The way of a printed line: into Postgres, and out to clients.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { Client } from 'pg';
import { from as copyFrom, to as copyTo } from 'pg-copy-streams';
import { PAUSE } from '../tests/support/api';
import { Stack } from '../tests/support/stack';
import { until } from '../tests/support/until';
import { runBare } from './floor';
import { interleaved, p95, type Row, timed, times } from './measure';
import { watch } from './watch';

const LINES = 200_000;
const CLIENTS = 100;
const TICKS = 100;

/** Lines of 100 bytes, as fast as they are taken. */
const flood = (lines: number): string => `seq -f '%099.0f' ${lines}`;

export async function ingest(): Promise<Row> {
  await using stack = await new Stack().up();
  const api = stack.admin;
  const db = new Client({ connectionString: stack.record.databaseUrl });
  await db.connect();
  let last: string;

  const ours = async (): Promise<number> => {
    last = (await api.start(flood(LINES))).id;
    await watch(api, last);
    // From the first line's own time until the worker has stored all of them, and goes on to collect the work.
    const {
      rows: [{ lines, seconds }],
    } = await db.query(
      `SELECT count(*) FILTER (WHERE type = 'output')::int AS lines,
        extract(epoch FROM max(at) FILTER (WHERE type = 'changes') - min(at) FILTER (WHERE type = 'output'))::float AS seconds
      FROM events WHERE run_id = $1`,
      [last],
    );
    assert.equal(lines, LINES);
    return LINES / seconds;
  };

  const baseline = async (): Promise<number> => {
    const other = await api.start('true');
    await watch(api, other.id);
    const rows = await buffer(
      db.query(
        copyTo(`COPY (SELECT '${other.id}', seq + 100, at, type, text, data FROM events
          WHERE run_id = '${last}' AND type = 'output' ORDER BY seq) TO STDOUT`),
      ),
    );
    const copy = copyFrom('COPY events (run_id, seq, at, type, text, data) FROM STDIN');
    return (LINES * 1000) / (await timed(() => pipeline(Readable.from([rows]), db.query(copy))));
  };

  const result = await interleaved({ rounds: 3 }, { ours, baseline }).finally(() => db.end());
  return { what: 'Events, container to Postgres', unit: '/s', ...result, target: { atLeast: 0.4 } };
}

export async function fanOut(): Promise<Row> {
  await using stack = await new Stack().up();
  const api = stack.admin;
  const ticks = `for _ in $(seq ${TICKS}); do sleep 0.05; echo $EPOCHREALTIME; done`;
  const delaysOf = async (
    count: number,
    follow: (onLine: (line: string) => void) => Promise<unknown>,
  ): Promise<number[]> => {
    const delays = [];
    await follow((line) => delays.push(Date.now() - Number(line) * 1000));
    assert.equal(delays.length, count);
    return delays;
  };

  const result = await interleaved(
    { rounds: 3 },
    {
      ours: () =>
        delaysOf(TICKS * CLIENTS, async (onLine) => {
          const run = await (await api.start(`${PAUSE}\n${ticks}`)).paused();
          let connected = 0;
          const clients = times(CLIENTS, () =>
            watch(api, run.id, (line) => (line === 'paused' ? connected++ : onLine(line))),
          );
          await until('all clients', () => connected === CLIENTS);
          await Promise.all([run.resume(), ...clients]);
        }),
      baseline: () => delaysOf(TICKS, (onLine) => runBare(ticks, onLine)),
    },
    p95,
  );
  return {
    what: `A printed line to ${CLIENTS} clients, p95`,
    unit: 'ms',
    ...result,
    target: { atMostMore: 100 },
  };
}

export async function memory(): Promise<Row> {
  await using stack = await new Stack().up();
  const peakMb = async (lines: number): Promise<number> => {
    await stack.crash('worker');
    await watch(stack.admin, (await stack.admin.start(flood(lines))).id);
    return (
      Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${stack.pid('worker')}/status`, 'utf8'))[1]) / 1024
    );
  };
  const result = await interleaved(
    { rounds: 1, warmUp: 0 },
    { ours: () => peakMb(1_000_000), baseline: () => peakMb(100_000) },
  );
  return {
    what: "A new worker's peak memory, 1,000,000 events",
    unit: 'MB',
    ...result,
    target: { atMost: 1.2 },
  };
}
