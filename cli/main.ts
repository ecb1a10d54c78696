#!/usr/bin/env node
import { Command, CommanderError } from '@commander-js/extra-typings';
import { messageOf } from '../domain/common/text';
import { VERSION } from '../server/settings';
import { addUpCommand } from './commands/up';
import { EXIT } from './exit';
import { Output } from './output';
import { refuseRepeatedFlags } from './repeated-flags';

const HELP = `
Start here:
  runtree demo                         plays a small night, without a model key
  runtree init                         inside a git checkout: tries its tests, at no cost
  runtree secret set ANTHROPIC_API_KEY
  runtree run "fix the flaky test"     inside a git checkout
  runtree apply <run>

An id may be cut to any unique start. For a stack on another machine, set RUNTREE_URL and RUNTREE_TOKEN.`;

const program = new Command('runtree')
  .description('Run coding agents in hardened containers, durably.')
  .version(VERSION)
  .option('--json', 'print JSON')
  .configureHelp({ showGlobalOptions: true })
  .addHelpText('after', HELP)
  .exitOverride();

async function run(): Promise<void> {
  // `up` stays in memory for as long as the stack runs, so it loads no other command.
  if (process.argv[2] === 'up') addUpCommand(program);
  else (await import('./commands/index.js')).addCommands(program);
  refuseRepeatedFlags(program);
  await program.parseAsync();
}

// A closed pipe, as after `head`, ends the command. Only `up` goes on, since it is running the stack.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', () => program.args[0] === 'up' || process.exit(EXIT.readerLeft));
}

run().catch(async (error: unknown) => {
  if (error instanceof CommanderError && error.exitCode === 0) process.exit(0);
  const [{ ApiError }, { describeError }] = await Promise.all([
    import('../client/index.js'),
    import('./next-steps.js'),
  ]);
  const out = new Output(program.opts().json ?? false);
  const problem = error instanceof ApiError ? error.problem : undefined;
  if (out.json) out.result({ error: problem ?? { detail: messageOf(error) } }, () => '');
  // Commander has printed its own message.
  if (!(error instanceof CommanderError)) out.warn(`error: ${describeError(error)}`);
  process.exit(EXIT.error);
});
