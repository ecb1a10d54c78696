// Measures Runtree against the parts that it stands on. Arguments name the benchmarks to run.
import setUp from '../tests/support/global-setup';
import tearDown from '../tests/support/global-teardown';
import { approvals } from './approvals';
import { batch } from './batch';
import { fanOut, ingest, memory } from './events';
import { gateway } from './gateway';
import { hop } from './hop';
import { idleMemory } from './idle-memory';
import { largeDiff } from './large-diff';
import type { Row } from './measure';
import { newMachine } from './new-machine';
import { firstLine, oneFile } from './one-run';
import { proof } from './proof/replay';
import { reads } from './reads';
import { recovery } from './recovery';
import { heading, line } from './report';
import { repositories } from './repositories';
import { scale } from './scale/scale';
import { burst, history, setup } from './starts';

const BENCHMARKS = {
  'first-line': firstLine,
  'one-file': oneFile,
  history,
  burst,
  setup,
  hop,
  ingest,
  'fan-out': fanOut,
  gateway,
  reads,
  memory,
  'idle-memory': idleMemory,
  'large-diff': largeDiff,
  approvals,
  recovery,
  'new-machine': newMachine,
};

async function main(asked: string[]): Promise<void> {
  // Each has a table of its own.
  if (asked[0] === 'proof') return withEngine(() => proof(asked.slice(1)));
  if (asked[0] === 'repositories') return withEngine(() => repositories(asked.slice(1)));
  if (asked[0] === 'scale') return withEngine(() => scale(asked.slice(1)));
  // It takes longer than all the others, and may be given its sizes.
  if (asked[0] === 'batch') return report([() => batch(asked.slice(1))]);

  const known = Object.keys(BENCHMARKS);
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown) throw new Error(`There is no benchmark ${unknown}. Choose from: ${known.join(', ')}.`);

  await report((asked.length > 0 ? asked : known).map((name) => BENCHMARKS[name]));
}

function report(benchmarks: (() => Promise<Row | Row[]>)[]): Promise<void> {
  return withEngine(async () => {
    console.log(await heading());
    for (const benchmark of benchmarks) {
      for (const row of [await benchmark()].flat()) console.log(line(row));
    }
  });
}

async function withEngine(work: () => Promise<void>): Promise<void> {
  await setUp();
  try {
    await work();
  } finally {
    await tearDown();
  }
}

main(process.argv.slice(2)).then(
  () => process.exit(0),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
