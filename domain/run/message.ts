// What people say to an agent, and what it asks them.
import { z } from 'zod';
import { Cursor } from '../common/page';
import { Id, Timestamp } from '../common/shapes';
import { document, fenced, KB, paragraphs } from '../common/text';
import { describeComments, QuotedComment, ReviewComments } from '../review/comment';

export const MAX_MESSAGE_BYTES = 64 * KB;
export const MAX_UNREAD_MESSAGES = 50;

export const Question = z
  .object({
    id: Id,
    text: z.string(),
    choices: z.array(z.string()).describe('Suggestions. Any text is an answer'),
    default: z.string().nullable().describe('Is taken at the deadline. Without one, the run fails then'),
    askedAt: Timestamp,
    deadline: Timestamp,
  })
  .meta({ id: 'Question' });
export type Question = z.infer<typeof Question>;

export const MessageInput = z
  .strictObject({
    text: document(MAX_MESSAGE_BYTES).default(''),
    questionId: Id.toLowerCase().nullish().describe('Makes the message the answer to that question'),
    comments: ReviewComments.optional().describe("On lines of the run's commit"),
  })
  .refine(({ text, comments = [] }) => text.trim() !== '' || comments.length > 0, {
    path: ['text'],
    error: 'must not be empty',
  })
  .meta({ id: 'MessageInput' });
export type MessageInput = z.infer<typeof MessageInput>;

export const Message = z
  .object({
    id: Id,
    runId: Id.describe('The run that reads it'),
    kind: z
      .enum(['message', 'answer', 'default', 'follow_up'])
      .describe("`default` is the answer that was taken at a deadline. A `follow_up` is its run's prompt"),
    author: z.string(),
    channel: z.string(),
    text: z.string(),
    comments: z.array(QuotedComment),
    questionId: Id.nullable(),
    question: Question.nullable().describe('The one that it answers'),
    status: z.enum(['unread', 'read', 'missed']).describe('`missed`: its run ended without reading it'),
    createdAt: Timestamp,
    readAt: Timestamp.nullable(),
  })
  .meta({ id: 'Message' });
export type Message = z.infer<typeof Message>;

export const MessageQuery = z.strictObject({
  limit: z.coerce.number().int().min(1).max(200).default(200),
  cursor: Cursor.optional(),
});
export type MessageQuery = z.infer<typeof MessageQuery>;

/** A message before it is known which run reads it. */
export interface MessageDraft extends Pick<Message, 'author' | 'channel' | 'text' | 'comments'> {
  /** The run that it was addressed to. */
  sentToRunId: string;
  idempotencyKey?: string;
  requestHash?: string;
}

/** What its author wrote, as an agent reads it. */
export function wordsOf({ text, comments }: Pick<Message, 'text' | 'comments'>): string {
  return paragraphs(text, describeComments(comments));
}

/** The same, with who wrote it and what it answers. */
export function describeMessage(message: Message): string {
  const { kind, author, question } = message;
  if (!question) return `A message from ${author}:\n${wordsOf(message)}`;
  const lead = kind === 'default' ? 'Nobody answered in time, so take your default:' : `${author} answered:`;
  return `You asked:\n${fenced(question.text)}\n${lead}\n${wordsOf(message)}`;
}
