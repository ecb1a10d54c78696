// A reply in the thread of a piece of work.
import type { ThreadReply } from '../../domain/channel/commands';
import type { Message } from '../../domain/channel/message';
import { APP_NAME } from '../../domain/channel/slack-app';
import { conflict } from '../../domain/common/refusal';
import { requireRole } from '../../domain/people/people';
import { nameOfChoice } from '../../domain/run/candidates';
import { readsMessages } from '../../domain/run/listening';
import type { StoredRun } from '../../domain/run/stored';
import { loadRuns, readRun } from '../../store/runs';
import type { Requester } from '../runs/accept';
import type { Services } from '../services';
import { choose } from './choose';
import { onlyQuestionIn, send } from './talk';

const NOBODY_LISTENS = `No agent is at work, so this was not passed on. To set one to work with it, begin with @${APP_NAME}.`;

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
  const questionId = await onlyQuestionIn(db, run);
  if (questionId && seenIds.includes(questionId)) return send(services, requester, runId, text, questionId);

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
  if (open.length > 1 || open.some(({ id }) => !seenIds.includes(id))) {
    throw conflict('It is not certain which approval you mean. Press its button, or decide it in Runtree.');
  }
  // One that has ended refuses, and says how it ended.
  const approval = open[0] ?? (isAtWork ? undefined : named.at(-1));
  if (approval) return choose(services, requester, { id: approval.id, index: choiceIn(approval, text) });

  if (!isMention && !isAtWork && run.spec.type !== 'batch') throw conflict(NOBODY_LISTENS);
  return send(services, requester, runId, text);
}

/** The index of the choice that the text is, or -1. */
function choiceIn({ spec }: StoredRun, text: string): number {
  if (spec.type !== 'human') return -1;
  const typed = text.replace(/[.!]$/, '').toLowerCase();
  return spec.choices.findIndex((key) =>
    [key, nameOfChoice(spec, key)].some((name) => name.toLowerCase() === typed),
  );
}
