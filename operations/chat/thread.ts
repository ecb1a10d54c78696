// A reply in the thread of a piece of work.
import type { ThreadReply } from '../../domain/channel/commands';
import type { Message } from '../../domain/channel/message';
import { APP_NAME } from '../../domain/channel/slack-app';
import { decidesWithoutMention, soundsLikeApproval } from '../../domain/channel/thread';
import { conflict } from '../../domain/common/refusal';
import { requireRole } from '../../domain/people/people';
import { nameOfChoice } from '../../domain/run/candidates';
import { readsMessages } from '../../domain/run/listening';
import type { StoredRun } from '../../domain/run/stored';
import { loadRuns, readRun } from '../../store/runs';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import { choose } from './choose';
import { loadAsking, onlyQuestionOf, send } from './talk';

const NOBODY_LISTENS = `No agent is at work, so this was not passed on. To set one to work with it, begin with @${APP_NAME}.`;
const NOT_A_CHOICE =
  "Nothing was decided. Press a button, or write just a choice's name, or only what should change.";
const UNCERTAIN = 'It is not certain which approval you mean. Press its button, or decide it in Runtree.';

/**
 * It answers a question or decides an approval only if that stood in the thread before it.
 * People also talk to each other there, so only a mention starts a follow-up or sends work back.
 */
export async function replyInThread(
  services: Services,
  requester: Requester,
  { runId, text, seenIds, isMention }: ThreadReply,
): Promise<Message> {
  const { db } = services;
  requireRole(requester, 'member');
  const run = await readRun(db, requester, runId);
  const asking = await loadAsking(db, run);
  const questionId = onlyQuestionOf(asking.filter(({ question }) => seenIds.includes(question.id)));
  if (questionId) return send(services, requester, runId, text, { questionId });

  const runs = await loadRuns(db, {
    rootRunId: run.rootRunId,
    AND: [
      { OR: [{ id: runId }, { ancestorIds: { has: runId } }] },
      { OR: [{ finishedAt: null }, { kind: 'human' }] },
    ],
  });
  // Each item of a batch has a thread of its own.
  const isAtWork = run.spec.type !== 'batch' && runs.some(readsMessages);
  const named = runs.filter((each) => choiceIn(each, text) !== -1);
  const open = named.filter(({ finishedAt }) => !finishedAt);
  if (open.length > 1 || open.some(({ id }) => !seenIds.includes(id))) throw conflict(UNCERTAIN);
  if (open[0] && !isMention && !decidesWithoutMention(text)) {
    throw conflict(`Nothing was decided. To choose that, press its button, or begin with @${APP_NAME}.`);
  }
  // One that has ended refuses, and says how it ended.
  const approval = open[0] ?? (isAtWork ? undefined : named.at(-1));
  if (approval) return choose(services, requester, { id: approval.id, index: choiceIn(approval, text) });

  if (soundsLikeApproval(text) && runs.some(({ kind, finishedAt }) => kind === 'human' && !finishedAt)) {
    throw conflict(NOT_A_CHOICE);
  }
  const refusalIfIdle = isMention ? undefined : conflict(NOBODY_LISTENS);
  if (refusalIfIdle && !isAtWork && run.spec.type !== 'batch') throw refusalIfIdle;
  return send(services, requester, runId, text, { refusalIfIdle });
}

/** The index of the choice that the text is, or -1. */
function choiceIn({ spec }: StoredRun, text: string): number {
  if (spec.type !== 'human') return -1;
  const typed = text.replace(/[.!]$/, '').toLowerCase();
  return spec.choices.findIndex((key) =>
    [key, nameOfChoice(spec, key)].some((name) => name.toLowerCase() === typed),
  );
}
