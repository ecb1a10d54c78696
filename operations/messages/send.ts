import { hash } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { conflict, Refusal } from '../../domain/common/refusal';
import { requireRole } from '../../domain/people/people';
import {
  MAX_UNREAD_MESSAGES,
  type Message,
  type MessageDraft,
  type MessageInput,
  wordsOf,
} from '../../domain/run/message';
import type { StoredRun } from '../../domain/run/stored';
import type { Db } from '../../store/database';
import { countMessages, findMessageByKey, insertMessage, loadMessages } from '../../store/messages';
import { findRunByKey, lockRun, readRun } from '../../store/runs';
import { admitSteering } from '../policy/admit';
import { quoteComments } from '../review/quote-comments';
import { keyReused, lockKey, type Requester } from '../runs/accept';
import { handOutSlots } from '../runs/slots';
import { tellTemporal } from '../runs/tell-temporal';
import { workspaceRedactor } from '../secrets/secrets';
import type { Services } from '../services';
import { followUpWithMessage } from '../successors/follow-up';
import { answerQuestion } from './questions';
import { MAX_HOLD_MS, type Reader, readerOf, readerOfAnswer } from './reader';
import { sendBack } from './send-back';

const LOOK_EVERY_MS = 250;

/** The stored message, or what is still to do about it once the lock is released. */
type Delivery =
  | Message
  | { sentBack: Message; approvalId: string }
  | Exclude<Reader, { agent: unknown } | { wayBack: unknown }>;

export interface SendOptions {
  /** For a message that is only for an agent at work, and may neither start a follow-up nor send work back. */
  refusalIfIdle?: Refusal;
}

/** The one way to say something to an agent. The message is safe once this returns, whether or not a worker runs. */
export async function sendMessage(
  services: Services,
  requester: Requester,
  runId: string,
  input: MessageInput,
  options: SendOptions = {},
): Promise<Message> {
  requireRole(requester, 'member');
  const draft = await draftOf(services, requester, runId, input);
  const deadline = Date.now() + MAX_HOLD_MS;

  for (let to = runId, questionId = input.questionId, wasRefused = false; ;) {
    const result = await services.db.$transaction(
      async (tx) =>
        (await findRepeat(tx, requester, draft)) ??
        deliver(tx, await lockRun(tx, to), draft, { ...options, questionId }),
    );
    if ('id' in result) {
      if (result.kind === 'answer') await handOutSlots(services);
      return result;
    }
    if ('sentBack' in result) {
      await tellTemporal(services, result.approvalId, services.temporal.wake(result.approvalId));
      return result.sentBack;
    }
    if ('followUp' in result) {
      try {
        return await followUp(services, requester, result.followUp, draft);
      } catch (error) {
        // Another message may just have started the follow-up, which then reads this one too.
        if (wasRefused || !(error instanceof Refusal)) throw error;
        wasRefused = true;
      }
    } else if ('forwardTo' in result) [to, questionId] = [result.forwardTo, undefined];
    else if (Date.now() < deadline) await delay(LOOK_EVERY_MS);
    else throw conflict(`The run is still ${result.busy}. Send the message again in a while.`);
  }
}

/** A secret in a message would otherwise reach both the log and the agent. */
async function draftOf(
  services: Services,
  requester: Requester,
  runId: string,
  input: MessageInput,
): Promise<MessageDraft> {
  const run = await readRun(services.db, requester, runId);
  const comments = await quoteComments(services, requester, run, input.comments);
  const redact = await workspaceRedactor(services, requester);
  const { name: author, channel, idempotencyKey } = requester;
  return {
    sentToRunId: runId,
    author,
    channel,
    text: redact(input.text),
    comments,
    ...(idempotencyKey && { idempotencyKey, requestHash: hash('sha256', JSON.stringify([runId, input])) }),
  };
}

async function findRepeat(tx: Db, requester: Requester, draft: MessageDraft): Promise<Message | undefined> {
  const key = draft.idempotencyKey;
  if (!key) return undefined;
  await lockKey(tx, requester, key);
  const earlier = await findMessageByKey(tx, requester, key);
  if (earlier && earlier.requestHash === draft.requestHash) return earlier.message;
  if (earlier ?? (await findRunByKey(tx, requester, key))) throw keyReused();
  return undefined;
}

/** A run is judged under the same lock. So it either sees the message, or has ended before the message looks. */
async function deliver(
  tx: Db,
  run: StoredRun,
  draft: MessageDraft,
  { questionId, refusalIfIdle }: SendOptions & { questionId?: string | null },
): Promise<Delivery> {
  const { author } = draft;
  const reader = await (questionId ? readerOfAnswer(tx, run, questionId, author) : readerOf(tx, run, author));
  if (refusalIfIdle && !('agent' in reader || 'forwardTo' in reader)) throw refusalIfIdle;
  if ('wayBack' in reader) {
    return { sentBack: await sendBack(tx, reader.wayBack, draft), approvalId: reader.wayBack.approval.id };
  }
  if (!('agent' in reader)) return reader;
  const { agent } = reader;
  // Whoever only picks one of the agent's own choices has put no words in its way.
  const isChoice = questionId && draft.comments.length === 0 && agent.question?.choices.includes(draft.text);
  if (!isChoice) await admitSteering(tx, agent, author);
  if (questionId) return answerQuestion(tx, agent, questionId, { ...draft, kind: 'answer' });

  if ((await countMessages(tx, { runId: agent.id, readAt: null })) >= MAX_UNREAD_MESSAGES) {
    const advice = agent.question ? 'Answer its question first.' : 'Wait until it has read them.';
    throw conflict(`The agent has ${MAX_UNREAD_MESSAGES} unread messages. ${advice}`);
  }
  return insertMessage(tx, agent, { ...draft, kind: 'message' });
}

/** The message is stored with the run that it starts. */
async function followUp(
  services: Services,
  requester: Requester,
  runId: string,
  message: MessageDraft,
): Promise<Message> {
  const { id } = await followUpWithMessage(services, { ...requester, message }, runId, wordsOf(message));
  // The run may be a batch, with other messages.
  const { sentToRunId, author, text } = message;
  const stored = (await loadMessages(services.db, { sentToRunId, author, text, run: { rootRunId: id } })).at(
    -1,
  );
  if (!stored) throw keyReused();
  return stored;
}
