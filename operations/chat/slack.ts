// Does what someone has said in Slack. A channel's jobs are done one at a time, so a repeat finds the first one's reply.
import type { ChatRequest } from '../../domain/channel/commands';
import { readTyped, readTypedInThread, startsWork } from '../../domain/channel/thread';
import type { Heard, Typed } from '../../integrations/chat/slack-events';
import { loadEnabledChannels } from '../../store/channels';
import { type ChatThread, findThread, upsertThread } from '../../store/chat-threads';
import type { Job, JobResult } from '../../store/jobs';
import type { Services } from '../services';
import { answer, notDone } from './answer';
import { hasReply, storeReply } from './replies';

const DONE = { next: 'done' } as const;

export async function answerInSlack(services: Services, { ownerId, data }: Job): Promise<JobResult> {
  const { db } = services;
  const heard = data as Heard;
  const [channel] = await loadEnabledChannels(db, { id: ownerId });
  if (!channel || (await hasReply(db, channel, heard))) return DONE;

  const key = { ...heard, channelId: channel.id };
  const action = 'button' in heard ? { button: heard.button } : actionOf(heard, await findThread(db, key));
  if (!action) return DONE;
  const obstacle = 'text' in heard && obstacleIn(heard);
  const { message, isPrivate } = obstacle
    ? notDone(obstacle)
    : await answer(services, channel, { ...heard, action });

  // Whoever addresses the app is answered for all to see. Any other refusal would only be noise to the others.
  const isHidden = isPrivate && ('button' in heard || !(heard.isMention || heard.isDirect));
  const isOutsideThread = isHidden && 'button' in heard && !heard.isOnlyInThread;
  // Together, or a second try would read the command that began the thread as a reply in it.
  await db.$transaction(async (tx) => {
    if (message.runId) {
      await upsertThread(tx, key, message.runId, { getsNews: 'name' in action && startsWork(action) });
    }
    await storeReply(tx, channel, heard, {
      message,
      threadId: isOutsideThread ? undefined : heard.threadId,
      onlyFor: isHidden ? heard.user.id : undefined,
    });
  });
  return DONE;
}

/** Undefined if it was not meant for Runtree. */
function actionOf(typed: Typed, thread: ChatThread | undefined): ChatRequest['action'] | undefined {
  const { text, sentAt, isMention, isDirect } = typed;
  if (!thread) return isMention || isDirect ? readTyped(text) : undefined;

  const { runId, asked } = thread;
  const command = isMention ? readTypedInThread(text || 'help', runId) : undefined;
  // Slack's times have a fixed length, so they compare as text.
  const seenIds = Object.entries(asked).flatMap(([id, askedAt]) => (askedAt < sentAt ? id : []));
  return command ?? { runId, text, seenIds, isMention };
}

function obstacleIn({ isFromOutside, hasFiles }: Typed): string | false {
  if (isFromOutside) return 'Only members of the Slack workspace that has installed this app can use it.';
  return hasFiles && 'Runtree reads no files from Slack. Send the message again without them.';
}
