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

interface Posted {
  commentId: number | null;
}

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

/** A question is known by its comment's id, since anyone can edit its marker into a comment further up. */
export function questionsAbove<Asked extends Posted>(
  comments: Comment[],
  comment: Comment,
  questions: Asked[],
): Asked[] {
  return comments
    .slice(0, comments.indexOf(comment))
    .flatMap(({ id }) => questions.filter(({ commentId }) => commentId === id));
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
export function wasTurnedDown(comments: Comment[], comment: Comment, question: Posted): boolean {
  const own = comments.find(({ id }) => id === question.commentId)?.author;
  return comments.some(({ author, body }) => author === own && body.startsWith(MARKERS.notTaken(comment.id)));
}
