#!/usr/bin/env node
import { Command, CommanderError } from '@commander-js/extra-typings';
import { ApiError } from '../client';
import { messageOf } from '../domain/common/text';
import { VERSION } from '../server/settings';
import { addChangeCommands } from './commands/changes';
import { addChannelCommands } from './commands/channels';
import { addMcpCommands } from './commands/mcp';
import { addOperationCommands } from './commands/operations';
import { addPeopleCommands } from './commands/people';
import { addProfileCommands } from './commands/profiles';
import { addProjectCommands } from './commands/projects';
import { addPublishingCommands } from './commands/publishing';
import { addRunCommands } from './commands/runs';
import { addSecretCommands } from './commands/secrets';
import { addStackCommands } from './commands/stack';
import { addStartCommands } from './commands/start';
import { addSteeringCommands } from './commands/steering';
import { addTaskCommands } from './commands/tasks';
import { addTriggerCommands } from './commands/triggers';
import { addUsageCommands } from './commands/usage';
import { addWorkflowCommands } from './commands/workflows';
import { outputOf } from './session';
import { EXIT } from './watch';

const HELP = `
Start here:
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

addStartCommands(program);
addChangeCommands(program);
addPublishingCommands(program);
addRunCommands(program);
addWorkflowCommands(program);
addSteeringCommands(program);
addTaskCommands(program);
addProjectCommands(program);
addProfileCommands(program);
addSecretCommands(program);
addTriggerCommands(program);
addChannelCommands(program);
addPeopleCommands(program);
addUsageCommands(program);
addMcpCommands(program);
addStackCommands(program);
addOperationCommands(program);

// A reader such as `head` may leave early. A stack outlives its reader, and its terminal.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', () => program.args[0] === 'up' || process.exit(EXIT.readerLeft));
}

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError && error.exitCode === 0) process.exit(0);
  const out = outputOf(program);
  if (out.json) {
    out.result({ error: error instanceof ApiError ? error.problem : { detail: messageOf(error) } }, () => '');
  }
  // Commander has printed its own message.
  if (!(error instanceof CommanderError)) out.warn(`error: ${messageOf(error)}`);
  process.exit(EXIT.error);
});
