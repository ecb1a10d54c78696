import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { CLI } from '../tests/support/cli';
import { Stack } from '../tests/support/stack';
import { fillHistory, GROUP, idOf } from './history';
import { interleaved, type Row, timed } from './measure';

const LARGE = 1_000_000;
const SMALL = 10_000;

/** As the web UI asks. `:id` is any workflow in the history, and `items` is what an answer must hold. */
const READS = [
  { what: 'Run list, at 1,000,000 runs', path: '/runs?parentRunId=none', items: 50 },
  { what: '… failed runs', path: '/runs?parentRunId=none&status=failed', items: 50 },
  { what: '… by a trigger that none has', path: '/runs?parentRunId=none&triggerKind=email', items: 0 },
  { what: '… by a kind that is rare', path: '/runs?kind=human', items: 1 },
  { what: '… by a word that none has', path: '/runs?parentRunId=none&search=zebra', items: 0 },
  { what: 'Today, with 400 rows', path: '/today', items: 200 },
  { what: 'Task list', path: '/tasks', items: 50 },
  { what: '… by a status that none has', path: '/tasks?status=running', items: 0 },
  { what: '… by a word that none has', path: '/tasks?search=zebra', items: 0 },
  { what: 'Tree', path: '/runs/:id/tree', items: 4 },
  { what: 'Event page, at 10,000,000 events', path: '/runs/:id/events', items: 10 },
];

export async function reads(): Promise<Row[]> {
  // The sample's approval is the one run of its kind.
  await using large = await new Stack().up(CLI, { sample: true });
  await using small = await new Stack().up(CLI, { sample: true });
  await Promise.all([fillHistory(large, LARGE), fillHistory(small, SMALL)]);

  const rows = [];
  for (const { path, items, ...row } of READS) {
    const read =
      ({ admin }: Stack, runs: number) =>
      () =>
        timed(async () => {
          const answer = await admin.get(path.replace(':id', idOf(GROUP * randomInt(runs / GROUP))));
          assert.equal((answer.items ?? answer.children ?? answer.failed).length, items);
        });
    const sides = { ours: read(large, LARGE), baseline: read(small, SMALL) };
    rows.push({
      unit: 'ms',
      target: { atMost: 1.5 },
      ...row,
      ...(await interleaved({ rounds: 31, warmUp: 10 }, sides)),
    });
  }
  return rows;
}
