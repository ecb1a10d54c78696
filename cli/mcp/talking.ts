import { z } from 'zod';
import { Id } from '../../domain/common/shapes';
import { isAsking } from '../../domain/run/listening';
import { findActiveRun } from '../lookup';
import { summarizeMessage, summarizeQuestion } from './summaries';
import { takeWhatFits, tool } from './tool';

export const talkingTools = [
  tool(
    'list_questions',
    {
      description: 'List the questions that agents wait on, the newest first. send_message answers one.',
      input: z.strictObject({}),
    },
    async (client) => {
      const { items, nextCursor } = await client.runs({ asking: 'true' });
      const questions = takeWhatFits(items.filter(isAsking).map(summarizeQuestion));
      return { items: questions, hasMore: nextCursor !== null || questions.length < items.length };
    },
  ),

  tool(
    'send_message',
    {
      description:
        "Send a message to a run's agent. One at work reads it before its next step, and a finished run is followed up by a new one. To answer a question, give its questionId.",
      input: z.strictObject({
        run: z.string().describe("A run's id, or its start"),
        text: z.string(),
        questionId: Id.optional().describe('From get_run or list_questions'),
      }),
      writes: true,
    },
    async (client, { run, ...input }) => {
      const sent = await client.call('POST /runs/:id/messages', (await findActiveRun(client, run)).id, input);
      const reader = await client.run(sent.runId);
      const stillAsks = isAsking(reader) ? summarizeQuestion(reader) : undefined;
      return { ...summarizeMessage(sent), stillAsks };
    },
  ),
];
