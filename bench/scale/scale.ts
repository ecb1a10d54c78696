// How many engines and working runs one Postgres and one Temporal carry. It grows an install until something gives.
import { messageOf } from '../../domain/common/text';
import { median, timed } from '../measure';
import { coresUsed } from '../processes';
import { SimulatedInstall } from './install';

const SIZES = ['1x0', '4x0', '4x50', '4x100', '4x200', '6x200', '8x300', '16x800'];
const WINDOW_MS = 10_000;
const PROBES = 3;
const MAX_START_MS = 5000;

const HEADING = `| Engines | Working runs | Postgres | Temporal | Workers | Connections | A further run's start | Its end |
| --- | --- | --- | --- | --- | --- | --- | --- |`;

/** A size is the number of engines and that of all their runs, as in `4x200`. */
export async function scale(sizes: string[]): Promise<void> {
  await using install = await new SimulatedInstall().up();
  console.log(HEADING);
  for (const size of sizes.length > 0 ? sizes : SIZES) {
    const [engines, runs] = size.split('x').map(Number);
    try {
      await install.growTo({ engines, runs });
      await measure(install);
    } catch (error) {
      return console.log(`\nAt ${engines} engines and ${runs} runs: ${messageOf(error)}`);
    }
  }
}

async function measure(install: SimulatedInstall): Promise<void> {
  const { stack, machines, working } = install;
  const cores = await coresUsed(WINDOW_MS, [
    [stack.pid('postgres')],
    [stack.pid('temporal')],
    machines.map(({ worker }) => worker.pid),
  ]);
  const starts = [];
  const ends = [];
  for (let probe = 0; probe < PROBES; probe++) {
    let run;
    starts.push(await timed(async () => (run = await install.startRun())));
    ends.push(await timed(() => install.finishRun(run)));
  }
  const [{ connections }] = await stack.sql('SELECT sum(numbackends) AS connections FROM pg_stat_database');
  const cells = [
    ...[machines.length, working],
    ...cores.map((used) => `${used.toFixed(2)} cores`),
    connections,
    ...[starts, ends].map((samples) => `${Math.round(median(samples))} ms`),
  ];
  console.log(`| ${cells.join(' | ')} |`);

  const { items: failed } = await stack.admin.get('/runs?status=failed&limit=1');
  if (failed.length > 0) throw new Error(`a run failed: ${failed[0].failure.message}`);
  if (median(starts) > MAX_START_MS) throw new Error(`a start took over ${MAX_START_MS} ms`);
}
