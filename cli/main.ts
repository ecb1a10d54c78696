#!/usr/bin/env node
import { Command, CommanderError } from '@commander-js/extra-typings';
import { ApiError } from '../client';
import { messageOf } from '../domain/common/text';
import { VERSION } from '../server/settings';
import { addAccountCommands } from './commands/account';
import { addArtifactCommand } from './commands/artifacts';
import { addAuditCommand } from './commands/audit';
import { addBatchCommand } from './commands/batch';
import { addChangeCommands } from './commands/changes';
import { addChannelCommands } from './commands/channels';
import { addDemoCommand } from './commands/demo';
import { addEnvironmentCommands } from './commands/environment';
import { addMaintenanceCommands } from './commands/maintenance';
import { addMcpCommands } from './commands/mcp';
import { addMemberCommands } from './commands/members';
import { addMessageCommands } from './commands/messages';
import { addProfileCommands } from './commands/profiles';
import { addProjectCommands } from './commands/projects';
import { addPublishingCommands } from './commands/publishing';
import { addRunCommands } from './commands/runs';
import { addSecretCommands } from './commands/secrets';
import { addShellCommand } from './commands/shell';
import { addStackCommands } from './commands/stack';
import { addStartCommands } from './commands/start';
import { addTaskCommands } from './commands/tasks';
import { addTodayCommands } from './commands/today';
import { addTokenCommands } from './commands/tokens';
import { addTriggerCommands } from './commands/triggers';
import { addUsageCommands } from './commands/usage';
import { addWorkflowRunCommands } from './commands/workflow-runs';
import { addWorkflowCommands } from './commands/workflows';
import { addWorkspaceCommands } from './commands/workspaces';
import { describeError } from './next-steps';
import { refuseRepeatedFlags } from './repeated-flags';
import { outputOf } from './session';
import { EXIT } from './watch';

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

addTodayCommands(program);
addStartCommands(program);
addBatchCommand(program);
addEnvironmentCommands(program);
addChangeCommands(program);
addArtifactCommand(program);
addPublishingCommands(program);
addRunCommands(program);
addMessageCommands(program);
addShellCommand(program);
addWorkflowCommands(program);
addWorkflowRunCommands(program);
addTaskCommands(program);
addProjectCommands(program);
addProfileCommands(program);
addSecretCommands(program);
addTriggerCommands(program);
addChannelCommands(program);
addAccountCommands(program);
addWorkspaceCommands(program);
addMemberCommands(program);
addTokenCommands(program);
addAuditCommand(program);
addUsageCommands(program);
addMcpCommands(program);
addDemoCommand(program);
addStackCommands(program);
addMaintenanceCommands(program);
refuseRepeatedFlags(program);

// A closed pipe, as after `head`, ends the command. Only `up` goes on, since it is running the stack.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', () => program.args[0] === 'up' || process.exit(EXIT.readerLeft));
}

program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError && error.exitCode === 0) process.exit(0);
  const out = outputOf(program);
  const problem = error instanceof ApiError ? error.problem : undefined;
  if (out.json) out.result({ error: problem ?? { detail: messageOf(error) } }, () => '');
  // Commander has printed its own message.
  if (!(error instanceof CommanderError)) out.warn(`error: ${describeError(error)}`);
  process.exit(EXIT.error);
});
