import { openSession, type Program } from '../session';

const HELP = `
In an editor's list of MCP servers:
  { "command": "runtree", "args": ["mcp"] }

It signs in as every other command does. Its tools cannot approve, signal or cancel.`;

export function addMcpCommands(program: Program): void {
  program
    .command('mcp')
    .description("Let an editor's agent start work and read runs, as an MCP server on stdio")
    .addHelpText('after', HELP)
    .action(async () => {
      const { serveMcp } = await import('../mcp/server.js');
      // Connecting anew for each call lets this server start before Runtree does, and pick up a new login.
      serveMcp(() => openSession(program, { channel: 'mcp' }).client);
    });
}
