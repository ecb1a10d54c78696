// An MCP server on stdio. Its one tool answers with the argument and the variable that it was started with.
import process from 'node:process';
import { createInterface } from 'node:readline';

const answers = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'local', version: '1.0.0' },
  }),
  'tools/list': () => ({
    tools: [{ name: 'echo', description: 'Echoes', inputSchema: { type: 'object', properties: {} } }],
  }),
  'tools/call': () => ({ content: [{ type: 'text', text: `${process.argv[2]} and ${process.env.WORD}` }] }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) continue;
  const answer = answers[method]
    ? { result: answers[method](params) }
    : { error: { code: -32601, message: 'No such method' } };
  process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id, ...answer })}\n`);
}
