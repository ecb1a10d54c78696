// The answer to a request is stored as a notification, whose key also marks the request as handled.
import type { ChatRequest } from '../../domain/channel/commands';
import type { Message } from '../../domain/channel/message';
import type { StoredChannel } from '../../store/channels';
import { selectAccounts } from '../../store/chat-accounts';
import type { Db } from '../../store/database';
import { countRepliesToStrangers, hasNotification, insertNotifications } from '../../store/notifications';

const STRANGER_REPLIES_A_MINUTE = 8;

type Answered = Omit<ChatRequest, 'action'>;

export function hasReply(db: Db, channel: StoredChannel, { id }: Answered): Promise<boolean> {
  return hasNotification(db, channel.id, `reply:${id}`);
}

/** A flood from accounts that are not linked is answered only in part. */
export async function storeReply(
  tx: Db,
  channel: StoredChannel,
  { id, chatId, user }: Answered,
  { threadId, ...reply }: { message: Message; threadId?: string; onlyFor?: string },
): Promise<void> {
  const accounts = await selectAccounts(tx, channel, { channelId: channel.id, chatUserId: user.id });
  const toStranger = accounts.length === 0;
  const isFlood =
    toStranger &&
    (await countRepliesToStrangers(tx, channel.id, chatId, 60_000)) >= STRANGER_REPLIES_A_MINUTE;
  if (isFlood) return;
  const row = {
    channelId: channel.id,
    key: `reply:${id}`,
    chatId: threadId ? `${chatId}/${threadId}` : chatId,
    subject: { event: 'reply', ...reply, toStranger } as const,
  };
  await insertNotifications(tx, [row]);
}
