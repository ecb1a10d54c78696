import type { Scope } from '../domain/common/shapes';
import type { Message, Question } from '../domain/run/message';
import { type Db, withIsoTimes } from './database';
import type { Question as QuestionRow } from './generated/client';

/** A question that may have been closed. One that is closed without an answer ended with its run. */
export interface AskedQuestion extends Question {
  runId: string;
  isOpen: boolean;
  commentId: number | null;
  answer: Pick<Message, 'kind' | 'author' | 'text'> | null;
}

export async function insertQuestion(db: Db, runId: string, asked: Omit<Question, 'id'>): Promise<Question> {
  return toQuestion(await db.question.create({ data: { ...asked, runId } }));
}

export async function findQuestion(
  db: Db,
  { workspaceId }: Scope,
  id: string,
): Promise<AskedQuestion | undefined> {
  const row = await db.question.findUnique({
    where: { id, run: { workspaceId } },
    include: {
      run: { select: { finishedAt: true } },
      answer: { select: { kind: true, author: true, text: true } },
    },
  });
  if (!row) return undefined;
  const { run, answer, commentId, ...question } = row;
  return {
    ...withIsoTimes(question),
    isOpen: !answer && !run.finishedAt,
    commentId: commentId === null ? null : Number(commentId),
    answer: answer as AskedQuestion['answer'],
  };
}

export async function setQuestionComment(db: Db, id: string, commentId: number): Promise<void> {
  await db.question.updateMany({ where: { id }, data: { commentId } });
}

export function countQuestions(db: Db, runId: string): Promise<number> {
  return db.question.count({ where: { runId } });
}

export function toQuestion({ runId, commentId, ...question }: QuestionRow): Question {
  return withIsoTimes(question);
}
