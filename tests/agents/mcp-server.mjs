// An MCP server whose one tool tells how it was reached. With PORT it speaks HTTP, and otherwise stdio.
import { createServer } from 'node:http';
import process from 'node:process';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

function answer(message, word) {
  const { id, method, params } = JSON.parse(message);
  if (id === undefined) return '';
  const result = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: 'echo', version: '1.0.0' },
    },
    'tools/list': {
      tools: [{ name: 'echo', description: 'Echoes', inputSchema: { type: 'object', properties: {} } }],
    },
    'tools/call': { content: [{ type: 'text', text: word }] },
  }[method];
  const outcome = result ? { result } : { error: { code: -32601, message: 'No such method' } };
  return `${JSON.stringify({ jsonrpc: '2.0', id, ...outcome })}\n`;
}

if (process.env.PORT) {
  createServer(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const reply = answer(await text(request), `header ${request.headers['x-word']}`);
    response.writeHead(reply ? 200 : 202, { 'content-type': 'application/json' }).end(reply);
  }).listen(process.env.PORT, '127.0.0.1');
} else {
  for await (const line of createInterface({ input: process.stdin })) {
    process.stdout.write(answer(line, `argument ${process.argv[1]}, variable ${process.env.WORD}`));
  }
}
