import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { MAX_ANSWER } from '../../cli/mcp/tool';
import { CLI } from './cli';

/** An MCP client of `runtree mcp`. */
export async function connectEditor(stack, { token }) {
  const client = new Client({ name: 'editor', version: '1' });
  const env = { RUNTREE_HOME: stack.home, RUNTREE_TOKEN: token };
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], env }));
  const texts = async (name, input = {}) => {
    const { isError, content } = await client.callTool({ name, arguments: input });
    if (isError) throw new Error(content[0].text);
    for (const { text } of content) expect(text.length).toBeLessThanOrEqual(MAX_ANSWER);
    return content.map(({ text }) => text);
  };
  return { client, texts, json: async (name, input?) => JSON.parse((await texts(name, input))[0]) };
}
