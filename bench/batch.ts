// What it costs to put a batch's items together, with no fault and with one culprit.
import assert from 'node:assert/strict';
import { CHILDREN } from '../domain/batch/rows';
import { moveInBlame } from '../domain/workflow/blame';
import { startBatch } from '../tests/support/batch';
import { Stack } from '../tests/support/stack';
import { until } from '../tests/support/until';
import { peakMb, type Row, timed, times } from './measure';

const SIZES = [20, 200];
const VERIFY = { test: 'test ! -e item-0 -o ! -e culprit' };

interface Cost {
  verifications: number;
  seconds: number;
  secondsTogether: number;
  megabytes: number;
}

/** The baseline of a time or a peak is the smaller batch. */
export async function batch(asked: string[]): Promise<Row[]> {
  const sizes = asked.length > 0 ? asked.map(Number) : SIZES;
  const [few, many] = sizes;
  assert(
    sizes.length === 2 && sizes.every(Number.isInteger) && few > 1 && many > few,
    'Name two sizes, such as 20 200.',
  );
  await using stack = await new Stack().up();

  const rows: Row[] = [];
  for (const hasCulprit of [false, true]) {
    const fault = hasCulprit ? 'one culprit' : 'no fault';
    const [small, large] = [await costOf(stack, few, hasCulprit), await costOf(stack, many, hasCulprit)];
    const counted = (size: number, { verifications }: Cost): Row => ({
      what: `Verifications of ${size} items with ${fault}, against the bound`,
      unit: 'runs',
      ours: verifications,
      baseline: hasCulprit ? boundOf(size) : 1,
      target: { atMost: 1 },
    });
    const grown = (what: string, unit: string, figure: keyof Cost, atMost: number): Row => ({
      what: `${what}, ${many} items against ${few}`,
      unit,
      ours: large[figure],
      baseline: small[figure],
      target: { atMost: Number(atMost.toFixed(2)) },
    });
    rows.push(
      counted(few, small),
      counted(many, large),
      // Each item is worked once and applied once, so time cannot grow slower than their number.
      grown('… from handing over to the approval', 's', 'seconds', many / few),
      grown('… of that, putting them together', 's', 'secondsTogether', many / few),
      grown("… the worker's peak memory", 'MB', 'megabytes', boundOf(many) / boundOf(few)),
    );
  }
  return rows;
}

const boundOf = (size: number): number => 2 * Math.log2(size) + 3;

async function costOf(stack: Stack, size: number, hasCulprit: boolean): Promise<Cost> {
  const culprit = hasCulprit ? hardestToFind(size) : undefined;
  const items = times(size, (index) => ({
    key: `item-${index}`,
    // The culprit passes alone, and mends its fault once it is put on top of the first item.
    prompt: `touch item-${index}${index === culprit ? '; test -e item-0 || touch culprit' : ''}`,
  }));
  await stack.crash('worker');

  let run, ms;
  const megabytes = await peakMb(stack.pid('worker'), async () => {
    ms = await timed(async () => {
      run = await startBatch(stack.admin, items, { verify: VERIFY });
      const isAsked = async (): Promise<boolean> =>
        (
          await stack.sql(
            `SELECT FROM runs WHERE parent_run_id = '${run.id}' AND node_id = '${CHILDREN.approval}'`,
          )
        ).length > 0;
      await until('the approval', isAsked, 120 + size * 30);
    });
  });
  assert.deepEqual(new Set(Object.values(await run.states())), new Set(['ready']));

  // Each run of the command counts, so a failure that is repeated counts twice.
  const [{ verifications, secondsTogether, mends }] = await stack.sql(`
    WITH child AS (SELECT * FROM runs WHERE parent_run_id = '${run.id}')
    SELECT
      (SELECT count(*)::int FROM child JOIN runs command ON command.parent_run_id = child.id
        WHERE child.node_id = '${CHILDREN.verification}' AND command.reused_from_run_id IS NULL) AS verifications,
      (SELECT count(*)::int FROM child WHERE input ? 'sentBack') AS mends,
      extract(epoch FROM max(created_at) - min(created_at) FILTER (WHERE spec ->> 'type' = 'combine'))::float8
        AS "secondsTogether"
    FROM child`);
  assert.equal(mends, Number(hasCulprit));
  await run.reject();
  await run.finished();
  return { verifications, seconds: ms / 1000, secondsTogether, megabytes };
}

/** The place, after the first, at which the search takes the most runs. */
function hardestToFind(size: number): number {
  const places = times(size, (index) => index);
  const runsToFind = (culprit: number): number => {
    const verdicts = new Map<number, boolean>();
    for (;;) {
      const move = moveInBlame(places, (place) => verdicts.get(place));
      if (move.type !== 'verify') {
        return [...verdicts.values()].reduce((sum, passed) => sum + (passed ? 1 : 2), 0);
      }
      verdicts.set(move.prefix, move.prefix < culprit);
    }
  };
  return places
    .slice(1)
    .reduce((hardest, place) => (runsToFind(place) > runsToFind(hardest) ? place : hardest));
}
