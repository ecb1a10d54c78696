import { randomInt } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { isRoot } from '../../cli/stack/programs';
import { counted } from '../../domain/common/text';
import setUp from '../support/global-setup';
import tearDown from '../support/global-teardown';
import { describeTally, sumOf, tallyOf } from './tally';

function positive(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

async function chaos({ seed: seeds = [randomInt(1, 1_000_000)], faults, engines }) {
  const interrupt = new AbortController();
  // npm passes Ctrl-C on, so it arrives twice.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupt.abort());

  await setUp();
  try {
    const tallies = [];
    for (const seed of seeds) {
      tallies.push(await play({ seed, faults, engines: Number(engines), signal: interrupt.signal }));
    }
    if (seeds.length > 1) console.log(`All ${seeds.length} seeds\n${describeTally(sumOf(tallies))}`);
  } finally {
    await tearDown();
  }
}

async function play(options) {
  const { seed, faults, engines } = options;
  console.log(`Seed ${seed}: ${counted(faults, 'fault')}, ${counted(engines, 'engine')}`);
  // The tests' servers read the folder of the set-up as they load.
  const { playRound } = await import('./round');
  const { violationsOf } = await import('./checker');
  const began = Date.now();
  await using round = await playRound(options);
  const violations = [...round.brokenJobs, ...(await violationsOf(round))];

  const seconds = Math.round((Date.now() - began) / 1000);
  const tally = { ...(await tallyOf(round)), Result: { seconds, violations: violations.length } };
  console.log(describeTally(tally));
  for (const violation of violations) console.log(`    ${violation}`);
  if (violations.length > 0) {
    process.exitCode = 1;
    await keepEvidence(round);
  }
  return tally;
}

/** Beside the stack's logs, so that they can be read without starting it again. */
async function keepEvidence({ stack, api, faults }) {
  process.env.KEEP_TEST_DATA = '1';
  const runs = await api.all('/runs?limit=200');
  const events = await stack.sql("SELECT * FROM events WHERE type <> 'output' ORDER BY at");
  for (const [name, rows] of Object.entries({ faults, runs, events })) {
    writeFileSync(join(stack.home, `${name}.jsonl`), rows.map((row) => `${JSON.stringify(row)}\n`).join(''));
  }
  console.log(`  Its faults, runs, events and logs are in ${stack.home}`);
}

void new Command('npm run chaos --')
  .description('Kills, freezes and restarts the parts of a stack under load, then checks its guarantees')
  .option(
    '--seed <numbers...>',
    'plays a round for each, which fixes its load and faults (default: one new seed)',
    (text, earlier = []) => [...earlier, positive(text)],
  )
  .option('--faults <number>', 'how many in each round', positive, 250)
  .addOption(
    new Option('--engines <number>', 'the second is private, needs root, and is the one that is restarted')
      .choices(['1', '2'])
      .default(isRoot() ? '2' : '1'),
  )
  .action(chaos)
  .parseAsync();
