import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError } from 'commander';
import { counted } from '../../domain/common/text';
import setUp from '../support/global-setup';
import tearDown from '../support/global-teardown';

function positive(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

async function chaos({ seed = randomInt(1, 1_000_000), faults }) {
  console.log(`Seed ${seed}, ${counted(faults, 'fault')}`);
  const interrupt = new AbortController();
  // npm passes Ctrl-C on, so it arrives twice.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => interrupt.abort());

  await setUp();
  try {
    // The tests' servers read the folder of the set-up as they load.
    const { playRound } = await import('./round');
    const { violationsOf } = await import('./checker');
    const began = Date.now();
    await using round = await playRound({ seed, faults, signal: interrupt.signal });
    const violations = [...round.brokenJobs, ...(await violationsOf(round))];

    console.log(await summaryOf(round));
    for (const violation of violations) console.log(`  ${violation}`);
    console.log(`${counted(violations.length, 'violation')} in ${Math.round((Date.now() - began) / 1000)} s`);
    if (violations.length > 0) process.exitCode = 1;
  } finally {
    await tearDown();
  }
}

async function summaryOf({ stack, user, remote, faults }) {
  const kills = faults.filter(({ kind }) => kind === 'kill').length;
  const [{ runs, containers, events }] = await stack.sql(
    'SELECT count(*) AS runs, count(container_id) AS containers, sum(last_seq) AS events FROM runs',
  );
  return [
    `Faults: ${kills} kills, ${faults.length - kills} freezes`,
    `Asked: ${user.accepted.size} runs, ${user.batches.length} of them batches, ${user.decisions.length} decisions, ${user.messages.length} messages, with ${user.retries} retries`,
    `Done: ${runs} runs with their nodes, ${containers} containers, ${events} events, ${remote.branches().length} branches`,
  ].join('\n');
}

void new Command('npm run chaos --')
  .description('Kills and freezes the parts of a stack under load, then checks its guarantees')
  .option('--seed <number>', 'fixes the load and the faults (default: a new one)', positive)
  .option('--faults <number>', 'how many kills and freezes', positive, 200)
  .action(chaos)
  .parseAsync();
