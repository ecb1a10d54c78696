import type { Message } from '../../domain/channel/message';
import type { Subject } from '../../domain/channel/notification';
import { conflict, invalid } from '../../domain/common/refusal';
import type { Endpoint } from '../../integrations/chat/network';
import { SlackApp, TokenError } from '../../integrations/chat/slack-app';
import { loadEnabledChannels, unsealCredentials } from '../../store/channels';
import { findNewsThread, upsertThread } from '../../store/chat-threads';
import type { Db } from '../../store/database';
import type { Services } from '../services';
import { redactedError } from './credentials';

/** A reply goes to the thread that `to` names, as `chat/thread`. News goes to that of its work, or begins it. */
export async function postInSlack(
  db: Db,
  { channelId, endpoint }: { channelId: string; endpoint: Endpoint<'slack_app'> },
  to: string,
  subject: Subject,
  message: Message,
): Promise<void> {
  const slack = new SlackApp(endpoint);
  const [chatId = '', named] = to.split('/');
  if (subject.event === 'reply' && subject.onlyFor) {
    return slack.postOnlyFor(subject.onlyFor, { chatId, threadId: named }, message);
  }

  const { runId } = message;
  const isNews = subject.event !== 'reply';
  const known = isNews && runId ? await findNewsThread(db, { channelId, chatId }, runId) : named;
  const askedId = message.approval?.runId ?? message.question?.id;
  // Slack tells only those who follow a thread of its replies, and whoever must decide may not.
  const isAlsoInChat = subject.event === 'approval_needed' || subject.event === 'question_asked';
  const { threadId, sentAt } = await slack.post({ chatId, threadId: known }, message, { isAlsoInChat });
  if (!runId) return;
  await upsertThread(db, { channelId, chatId, threadId }, runId, {
    getsNews: isNews,
    asked: askedId ? { [askedId]: sentAt } : {},
  });
}

/** Before they are stored. */
export async function refuseBadTokens(endpoint: Endpoint<'slack_app'>): Promise<void> {
  await new SlackApp(endpoint).checkTokens().catch((error: unknown) => {
    if (error instanceof TokenError) throw invalid(`credentials.${error.token}`, error.fault);
    const cause = redactedError(endpoint.credentials, error);
    throw conflict(`The tokens could not be checked, so nothing was saved. ${cause}`);
  });
}

/** Slack hands each event to only one of an app's connections, so two channels would each hear half. */
export async function refuseSharedApp(
  { secretsKey }: Services,
  tx: Db,
  id: string,
  botToken: string,
): Promise<void> {
  const others = await loadEnabledChannels(tx, { kind: 'slack_app', id: { not: id } });
  if (others.some((other) => unsealCredentials(secretsKey, other)?.botToken === botToken)) {
    throw invalid(
      'credentials.botToken',
      'is that of another channel. Each channel needs a Slack app of its own',
    );
  }
}
