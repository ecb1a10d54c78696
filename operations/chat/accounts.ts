// A chat account acts for the user whose one-time code it has sent.
import {
  type ChatAccount,
  GUESS_MINUTES,
  LINK_CODE_MINUTES,
  type LinkCode,
  MAX_GUESSES,
  newLinkCode,
} from '../../domain/channel/account';
import { type ChatRequest, commandFor } from '../../domain/channel/commands';
import { isChat, KIND_NAMES } from '../../domain/channel/kinds';
import { plain } from '../../domain/channel/message';
import { conflict, notFound, Refusal, unauthenticated } from '../../domain/common/refusal';
import type { Actor } from '../../domain/common/shapes';
import type { Page } from '../../domain/common/page';
import { type Caller, requireAccount } from '../../domain/people/session';
import { recordAudit } from '../../store/audit';
import { readChannel, type StoredChannel } from '../../store/channels';
import {
  countGuess,
  deleteAccount,
  selectAccounts,
  takeLinkCode,
  upsertAccount,
  upsertLinkCode,
} from '../../store/chat-accounts';
import { actorOfUser, selectMembers } from '../../store/members';
import type { Services } from '../services';

export async function createLinkCode({ db }: Services, actor: Caller, channelId: string): Promise<LinkCode> {
  // A chat account has all of its user's rights, which an API token may not.
  requireAccount(actor);
  const { kind, enabled } = await readChannel(db, actor, channelId);
  if (!isChat(kind)) {
    throw conflict(
      `Only Telegram, Discord and a Slack app have accounts to link, and this channel's kind is ${KIND_NAMES[kind]}.`,
    );
  }
  if (!enabled) throw conflict('This channel is disabled, so its bot would not hear the code.');

  const link = {
    code: newLinkCode(),
    expiresAt: new Date(Date.now() + LINK_CODE_MINUTES * 60_000).toISOString(),
  };
  await upsertLinkCode(db, channelId, actor.userId, link);
  return link;
}

export async function linkAccount(
  { db }: Services,
  channel: StoredChannel,
  user: ChatRequest['user'],
  code: string,
): Promise<Actor> {
  if ((await countGuess(db, channel.id, user.id)) > MAX_GUESSES) {
    throw new Refusal('too_many', `You have tried too many codes. Try again in ${GUESS_MINUTES} minutes.`);
  }
  return db.$transaction(async (tx) => {
    const userId = await takeLinkCode(tx, channel.id, code);
    const actor = userId && (await actorOfUser(tx, channel.workspaceId, userId));
    if (!actor) {
      throw unauthenticated('This code is wrong, used or too old. Get a new one from Runtree.');
    }

    const chatName = plain(user.name);
    const { id } = await upsertAccount(tx, { channelId: channel.id, chatUserId: user.id, chatName, userId });
    const entry = { action: 'Link a chat account', subject: { id, name: chatName } };
    await recordAudit(tx, { ...actor, channel: channel.kind }, entry);
    return actor;
  });
}

/** With the rights that the user has now. */
export async function actorInChat(
  { db }: Services,
  channel: StoredChannel,
  chatUserId: string,
): Promise<Actor> {
  const [account] = await selectAccounts(db, channel, { channelId: channel.id, chatUserId });
  const actor = account && (await actorOfUser(db, channel.workspaceId, account.userId));
  if (actor) return actor;
  throw unauthenticated(
    `This chat account is not linked to a Runtree user. Get a code in Runtree, under Settings and Channels, and send it with ${commandFor(channel.kind, 'link')}.`,
  );
}

export async function listAccounts({ db }: Services, actor: Caller): Promise<Page<ChatAccount>> {
  const names = new Map((await selectMembers(db, actor)).map(({ id, name }) => [id, name]));
  const items = (await selectAccounts(db, actor, visibleTo(actor))).flatMap((account) => {
    const userName = names.get(account.userId);
    return userName ? [{ ...account, userName }] : [];
  });
  return { items, nextCursor: null };
}

export async function unlinkAccount({ db }: Services, actor: Caller, id: string): Promise<void> {
  const [account] = await selectAccounts(db, actor, { ...visibleTo(actor), id });
  if (!account) throw notFound('chat account', id);
  await deleteAccount(db, id);
}

function visibleTo({ role, userId }: Caller): { userId?: string } {
  return role === 'admin' ? {} : { userId };
}
