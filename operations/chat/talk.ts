// Answers and messages to an agent, from a chat.
import type { WrittenAnswer } from '../../domain/channel/commands';
import type { Message } from '../../domain/channel/message';
import { briefMessage } from '../../domain/channel/run-messages';
import { conflict } from '../../domain/common/refusal';
import type { Scope } from '../../domain/common/shapes';
import { storable } from '../../domain/common/text';
import { shortId } from '../../domain/run/figures';
import { type Asking, isAsking } from '../../domain/run/listening';
import type { Run } from '../../domain/run/run';
import type { Db } from '../../store/database';
import { type AskedQuestion, findQuestion } from '../../store/questions';
import { loadRuns } from '../../store/runs';
import { findLatestQuestionId } from '../../store/threads';
import type { SendOptions } from '../messages/send';
import { sendAudited } from '../messages/send-audited';
import { reportOn } from '../notifications/compose';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import { findRun } from './lookup';

export async function answerInWords(
  services: Services,
  requester: Requester,
  { questionId, text }: WrittenAnswer,
): Promise<Message> {
  const { runId } = await readQuestion(services.db, requester, questionId);
  return send(services, requester, runId, text, { questionId });
}

export async function answerByButton(
  services: Services,
  requester: Requester,
  { id, index }: { id: string; index: number },
): Promise<Message> {
  const { runId, choices } = await readQuestion(services.db, requester, id);
  const choice = choices[index];
  if (choice === undefined) throw conflict('This button belongs to no choice.');
  return send(services, requester, runId, choice, { questionId: id });
}

/** If no question waits, the answer goes to the last one, whose refusal says what became of it. */
export async function answerRun(
  services: Services,
  requester: Requester,
  typed: string,
  text: string,
): Promise<Message> {
  const run = await findRun(services.db, requester, typed);
  const questionId =
    onlyQuestionOf(await loadAsking(services.db, run)) ?? (await findLatestQuestionId(services.db, run));
  if (!questionId) throw conflict('The run has asked nothing. The command say sends it a message.');
  return send(services, requester, run.id, text, { questionId });
}

/** To an agent that asks, the message is the answer. */
export async function sayToRun(
  services: Services,
  requester: Requester,
  typed: string,
  text: string,
): Promise<Message> {
  const run = await findRun(services.db, requester, typed);
  const questionId = onlyQuestionOf(await loadAsking(services.db, run));
  return send(services, requester, run.id, text, { questionId });
}

/** The run itself, or those below it. */
export async function loadAsking(db: Db, { id, rootRunId }: Run): Promise<Asking[]> {
  const waiting = await loadRuns(db, { rootRunId, kind: 'agent', status: 'waiting' });
  return waiting.filter((run) => [run.id, ...run.ancestorIds].includes(id)).filter(isAsking);
}

export function onlyQuestionOf(asking: Asking[]): string | undefined {
  if (asking.length < 2) return asking[0]?.question.id;
  throw conflict(`Several agents ask. Name the run of one: ${asking.map(shortId).join(', ')}.`);
}

async function readQuestion(db: Db, scope: Scope, id: string): Promise<AskedQuestion> {
  const question = await findQuestion(db, scope, id);
  if (!question) throw conflict('This question is gone. Its run may have been deleted.');
  return question;
}

export async function send(
  services: Services,
  requester: Requester,
  runId: string,
  typed: string,
  { questionId, ...options }: SendOptions & { questionId?: string },
): Promise<Message> {
  const sent = await sendAudited(services, requester, runId, { text: storable(typed), questionId }, options);
  const report = await reportOn(services, requester, sent.runId);
  return sent.kind === 'answer'
    ? { ...briefMessage(report, 'Answered'), text: `${sent.author} answered: ${sent.text}` }
    : briefMessage(report, sent.kind === 'follow_up' ? 'Started a follow-up' : 'Sent to the agent');
}
