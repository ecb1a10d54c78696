import { hash } from 'node:crypto';
import { type ChatAccount, GUESS_MINUTES, type LinkCode, plainLinkCode } from '../domain/channel/account';
import type { Scope } from '../domain/common/shapes';
import { withIsoTimes, type Db } from './database';

export type StoredAccount = Omit<ChatAccount, 'userName' | 'channelName'>;

/** A user has one code for a channel at a time. */
export async function upsertLinkCode(
  db: Db,
  channelId: string,
  userId: string,
  { code, expiresAt }: LinkCode,
): Promise<void> {
  const data = { channelId, userId, hash: hashOf(code), expiresAt };
  await db.linkCode.upsert({
    where: { channelId_userId: { channelId, userId } },
    create: data,
    update: data,
  });
}

/** Deletes the code, and returns the id of its user. */
export async function takeLinkCode(db: Db, channelId: string, code: string): Promise<string | undefined> {
  const [taken] = await db.$queryRaw<{ userId: string }[]>`
    DELETE FROM link_codes WHERE channel_id = ${channelId}::uuid AND hash = ${hashOf(code)} AND expires_at > now()
    RETURNING user_id AS "userId"`;
  return taken?.userId;
}

/** Returns the number of this chat user's recent guesses, including this one. */
export async function countGuess(db: Db, channelId: string, chatUserId: string): Promise<number> {
  await db.$executeRaw`DELETE FROM link_guesses WHERE expires_at <= now()`;
  const [{ count }] = await db.$queryRaw<[{ count: number }]>`
    INSERT INTO link_guesses (channel_id, chat_user_id, count, expires_at)
    VALUES (${channelId}::uuid, ${chatUserId}, 1, now() + ${GUESS_MINUTES} * interval '1 minute')
    ON CONFLICT (channel_id, chat_user_id) DO UPDATE SET count = link_guesses.count + 1
    RETURNING count`;
  return count;
}

export async function upsertAccount(
  db: Db,
  account: Omit<StoredAccount, 'id' | 'createdAt'>,
): Promise<StoredAccount> {
  const { channelId, chatUserId } = account;
  const where = { channelId_chatUserId: { channelId, chatUserId } };
  return withIsoTimes(
    await db.chatAccount.upsert({ where, create: account, update: { ...account, createdAt: new Date() } }),
  );
}

export async function selectAccounts(
  db: Db,
  { workspaceId }: Scope,
  where: Partial<Pick<StoredAccount, 'id' | 'channelId' | 'chatUserId' | 'userId'>>,
): Promise<Omit<ChatAccount, 'userName'>[]> {
  const rows = await db.chatAccount.findMany({
    where: { ...where, channel: { workspaceId } },
    include: { channel: { select: { name: true } } },
    orderBy: { createdAt: 'asc' },
  });
  return rows.map(({ channel, ...row }) => ({ ...withIsoTimes(row), channelName: channel.name }));
}

export async function deleteAccount(db: Db, id: string): Promise<void> {
  await db.chatAccount.deleteMany({ where: { id } });
}

/** Also deletes the channel's unused link codes. */
export async function deleteAccountsOn(db: Db, channelId: string): Promise<void> {
  await db.chatAccount.deleteMany({ where: { channelId } });
  await db.linkCode.deleteMany({ where: { channelId } });
}

function hashOf(code: string): string {
  return hash('sha256', plainLinkCode(code));
}
