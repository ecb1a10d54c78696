// What Runtree writes on an issue about a question. An answer is never quoted, since the issue may be public.
import { fenced, KB, paragraphs, shorten } from '../common/text';
import { plain } from '../channel/message';
import { code, wrap } from '../publishing/description';
import { shortId } from '../run/figures';
import type { Message, Question } from '../run/message';
import { describeDeadline, listChoices } from '../run/question-wording';
import { maskTokens } from '../tokens/mask';

const MAX_QUOTE_LENGTH = 24 * KB;

export interface Closing {
  id: string;
  answer: Pick<Message, 'kind' | 'author'> | null;
}

export function describeQuestion(question: Question, runUrl: string): string {
  const words = maskTokens(plain(paragraphs(question.text, listChoices(question))));
  return paragraphs(
    '**The agent has a question.**',
    fenced(wrap(shorten(words, MAX_QUOTE_LENGTH))),
    `To answer, reply here. The first reply from someone with write access counts. ${describeDeadline(question)}`,
    `Question ${code(shortId(question))} · [The run in Runtree](${runUrl})`,
  );
}

export function describeClosing({ id, answer }: Closing): string {
  const question = `the question ${code(shortId({ id }))}`;
  if (!answer) return `The agent's run ended before ${question} was answered.`;
  return answer.kind === 'default'
    ? `Nobody answered ${question} in time, so the agent went on with the default.`
    : `The agent has an answer to ${question}, from ${code(answer.author)}.`;
}

export function describeLate(author: string, question: Closing, runUrl: string): string {
  return `${notTaken(author)}, since it came too late. ${describeClosing(question)} ${sayMore(runUrl)}`;
}

export function describeUnclear(author: string, open: { id: string }[]): string {
  const names = open.map((question) => code(shortId(question))).join(' or ');
  return `${notTaken(author)}, since it could be meant for more than one question. Reply again, and begin with ${names}.`;
}

export function describeRefused(author: string, reason: string, runUrl: string): string {
  return `${notTaken(author)}. ${reason} ${sayMore(runUrl)}`;
}

function notTaken(author: string): string {
  return `The comment from ${code(author)} was not passed on to the agent`;
}

function sayMore(runUrl: string): string {
  return `You can write to it on [the run's page](${runUrl}).`;
}
