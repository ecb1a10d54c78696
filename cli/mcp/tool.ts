import type { McpServer } from '@modelcontextprotocol/server';
import type { z } from 'zod';
import type { RuntreeClient } from '../../client';
import { shorten } from '../../domain/common/text';
import { describeError } from '../next-steps';

/** In characters: about 10,000 tokens, which editors take without cutting. */
export const MAX_ANSWER = 40_000;

export type Tool = (server: McpServer, connect: () => RuntreeClient) => void;

interface ToolSpec<Input> {
  description: string;
  input: z.ZodObject & z.ZodType<Input>;
  writes?: boolean;
}

/** An answer is one or more texts, or an object that is sent as JSON. The SDK turns what is thrown into a tool's error. */
export function tool<Input>(
  name: string,
  { description, input, writes = false }: ToolSpec<Input>,
  answer: (client: RuntreeClient, input: Input, signal: AbortSignal) => Promise<object | string[]>,
): Tool {
  const inputSchema: z.ZodObject = input;
  const annotations = { readOnlyHint: !writes, destructiveHint: false };
  return (server, connect) =>
    server.registerTool(name, { description, inputSchema, annotations }, async (given, { mcpReq }) => {
      const result = await answer(connect(), given as Input, mcpReq.signal).catch((error: unknown) => {
        throw new Error(describeError(error));
      });
      const texts = Array.isArray(result) ? result.map(String) : [JSON.stringify(result)];
      return { content: texts.map((text) => ({ type: 'text' as const, text: shorten(text, MAX_ANSWER) })) };
    });
}

/** As many from the start as fit. */
export function takeWhatFits<Item>(items: Item[], room = MAX_ANSWER - 1000): Item[] {
  const firstLeftOut = items.findIndex((item) => (room -= JSON.stringify(item).length + 1) < 0);
  return firstLeftOut < 0 ? items : items.slice(0, firstLeftOut);
}
