// A question from its asking to its close. The caller holds the tree's lock.
import { shorten } from '../../domain/common/text';
import { failure } from '../../domain/run/failure';
import type { Message, MessageDraft, Question } from '../../domain/run/message';
import { failedWith } from '../../domain/run/status';
import type { SandboxRun, StoredRun } from '../../domain/run/stored';
import { type Asked, MAX_ASKED_LENGTH, MAX_CHOICE_LENGTH, MAX_CHOICES } from '../../domain/sandbox/asking';
import { DEFAULT_ANSWER_SECONDS, DEFAULT_QUESTIONS } from '../../domain/sandbox/limits';
import type { Db } from '../../store/database';
import { insertMessage, loadMessages } from '../../store/messages';
import { countQuestions, insertQuestion } from '../../store/questions';
import { announceQuestion, announceQuestionClosed } from '../notifications/announce-question';
import { endRun, endTurn, requeueRun } from '../runs/lifecycle';

const MAX_QUOTED_LENGTH = 300;

export async function questionsLeft(db: Db, { id, spec }: SandboxRun): Promise<number> {
  if (spec.agent === 'command') return 0;
  return (spec.limits.questions ?? DEFAULT_QUESTIONS) - (await countQuestions(db, id));
}

export async function openQuestion(tx: Db, run: SandboxRun, asked: Asked): Promise<void> {
  const now = Date.now();
  const seconds = run.spec.limits.answerSeconds ?? DEFAULT_ANSWER_SECONDS;
  const question = await insertQuestion(tx, run.id, {
    // The runner keeps these limits, but an agent can write around it.
    text: shorten(asked.text, MAX_ASKED_LENGTH),
    choices: asked.choices.slice(0, MAX_CHOICES).map((choice) => shorten(choice, MAX_CHOICE_LENGTH)),
    default: asked.default && shorten(asked.default, MAX_ASKED_LENGTH),
    askedAt: new Date(now).toISOString(),
    deadline: new Date(now + seconds * 1000).toISOString(),
  });
  await endTurn(tx, run, question);
  await announceQuestion(tx, run, question);
}

/** The run then needs a slot. */
export async function answerQuestion(
  tx: Db,
  run: StoredRun,
  questionId: string,
  answer: MessageDraft & { kind: 'answer' | 'default' },
): Promise<Message> {
  const message = await insertMessage(tx, run, { ...answer, questionId });
  await requeueRun(tx, run);
  await announceQuestionClosed(tx, run);
  return message;
}

export async function closeAtDeadline(tx: Db, run: StoredRun, question: Question): Promise<void> {
  if (question.default === null) {
    return endRun(tx, run, failedWith(failure('unanswered', `Nobody answered ${quote(question.text)}`)));
  }
  const from = { author: 'Runtree', channel: 'deadline', sentToRunId: run.id };
  await answerQuestion(tx, run, question.id, {
    ...from,
    kind: 'default',
    text: question.default,
    comments: [],
  });
}

/** For the run's result. It covers the attempts that the run took over from, since it holds their work. */
export async function describeDefaults(db: Db, attemptIds: string[]): Promise<string> {
  const defaults = await loadMessages(db, { sentToRunId: { in: attemptIds }, kind: 'default' });
  return defaults
    .map(
      ({ text, question }) =>
        `Nobody answered ${quote(question?.text ?? '')}, so the default was taken: ${quote(text)}.`,
    )
    .join(' ');
}

function quote(text: string): string {
  return `"${shorten(text.replace(/\s+/g, ' '), MAX_QUOTED_LENGTH)}"`;
}
