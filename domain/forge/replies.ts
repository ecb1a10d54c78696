// Which question a comment on an issue answers. The thread itself holds the order, and what Runtree has said.
import { marker } from '../publishing/description';
import { shortId } from '../run/figures';
import { DEFAULT_COMMAND, type GitSettings } from '../trigger/git';
import { instructionIn } from '../trigger/git-filters';
import type { Comment } from './forge';

/** The markers of Runtree's comments about a question. */
export const MARKERS = {
  question: (questionId: string): string => marker('question', questionId),
  closed: (questionId: string): string => marker('closed', questionId),
  late: (questionId: string): string => marker('late', questionId),
  notTaken: (commentId: number): string => marker('not taken', String(commentId)),
};

/** What a comment says to an agent. */
export interface Words {
  text: string;
  isCommand: boolean;
}

/** `late` is for a question that is closed. With `unclear`, the question is the latest of several that may be meant. */
export interface Reply<Asked> {
  verdict: 'answer' | 'late' | 'unclear';
  question: Asked;
}

/**
 * Undefined for a command that starts other work. A trigger for comments with a command of its own, such as /review,
 * speaks only to the runs that it has started.
 */
export function wordsIn(
  body: string,
  triggers: (Pick<GitSettings, 'event' | 'command'> & { id: string })[],
  startedById: unknown,
): Words | undefined {
  const speaking = triggers.filter(({ id, event }) => event !== 'comment' || id === startedById);
  const text = [DEFAULT_COMMAND, ...speaking.map(({ command }) => command)]
    .map((command) => instructionIn(body, command))
    .find((instruction) => instruction !== undefined);
  if (text !== undefined) return { text, isCommand: true };
  if (triggers.some(({ command }) => instructionIn(body, command) !== undefined)) return undefined;
  return { text: body.replaceAll('\r\n', '\n').trim(), isCommand: false };
}

/** Those of the questions that stand above a comment, in the thread's order. Only the first copy of a marker counts. */
export function questionsAbove<Asked extends { id: string }>(
  comments: Comment[],
  comment: Comment,
  questions: Asked[],
): Asked[] {
  const posted = comments
    .slice(0, comments.indexOf(comment))
    .flatMap(({ body }) => questions.filter(({ id }) => body.startsWith(MARKERS.question(id))));
  return [...new Set(posted)];
}

/** A comment answers the question that it names, or else the one above it. Where several wait, Runtree does not guess. */
export function readReply<Asked extends { id: string; isOpen: boolean }>(
  { text, isCommand }: Words,
  above: Asked[],
): Reply<Asked> | undefined {
  const named = above.findLast((question) => text.includes(shortId(question)));
  const question = named ?? above.at(-1);
  if (!question || !text) return undefined;
  const other = named ? undefined : above.findLast((each) => each.isOpen && each !== question);
  if (other) return { verdict: 'unclear', question: question.isOpen ? question : other };
  if (question.isOpen) return { verdict: 'answer', question };
  return isCommand ? undefined : { verdict: 'late', question };
}

/** Anyone can write a marker, so it counts only from the account that posted the question. */
export function wasTurnedDown(comments: Comment[], comment: Comment, questionId: string): boolean {
  const own = comments.find(({ body }) => body.startsWith(MARKERS.question(questionId)))?.author;
  return comments.some(({ author, body }) => author === own && body.startsWith(MARKERS.notTaken(comment.id)));
}
