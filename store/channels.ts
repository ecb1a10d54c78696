import type { Channel, ChannelChoices, ChannelQuery } from '../domain/channel/channel';
import { type Connection, trustedSettings } from '../domain/channel/kinds';
import type { Scope } from '../domain/common/shapes';
import type { Page } from '../domain/common/page';
import { notFound } from '../domain/common/refusal';
import { bytes, type Db, json, withIsoTimes } from './database';
import type { Channel as ChannelRow, Prisma } from './generated/client';
import { pageArguments, toPage } from './paging';
import { type Binding, seal, unseal } from './sealing';

/** A channel with what the API does not show. */
export interface StoredChannel extends Omit<Channel, 'hookUrl' | 'pending'>, Scope {
  sealed: Uint8Array;
  mayReachPrivate: boolean;
  revision: number;
}

export type CountedChannel = StoredChannel & { pending: number };

type SavedChannel = ChannelChoices & Connection & Scope & Pick<StoredChannel, 'id' | 'mayReachPrivate'>;

const withPending = { _count: { select: { notifications: { where: { status: 'pending' } } } } } as const;

/** Clears the errors of the old settings. */
export async function upsertChannel(
  db: Db,
  key: Buffer,
  { credentials, ...saved }: SavedChannel,
): Promise<void> {
  const channel = { ...saved, digest: json(saved.digest) };
  const sealed = bytes(seal(key, bindingOf(channel), Buffer.from(JSON.stringify(credentials))));
  await db.channel.upsert({
    where: { id: channel.id },
    create: { ...channel, sealed },
    update: { ...channel, sealed, revision: { increment: 1 }, sendError: null, pollError: null },
  });
}

export async function deleteChannel(db: Db, { workspaceId }: Scope, id: string): Promise<void> {
  const { count } = await db.channel.deleteMany({ where: { id, workspaceId } });
  if (count === 0) throw notFound('channel', id);
}

export async function readChannel(db: Db, { workspaceId }: Scope, id: string): Promise<CountedChannel> {
  const row = await db.channel.findUnique({ where: { id, workspaceId }, include: withPending });
  if (!row) throw notFound('channel', id);
  return toCountedChannel(row);
}

export async function selectChannels(
  db: Db,
  { workspaceId }: Scope,
  query: ChannelQuery,
): Promise<Page<CountedChannel>> {
  const page = pageArguments(query, { workspaceId, name: query.name });
  return toPage(await db.channel.findMany({ ...page, include: withPending }), query, toCountedChannel);
}

/** The worker and the hooks serve every workspace, and take their scope from the channel. */
export async function loadEnabledChannels(db: Db, where: Prisma.ChannelWhereInput): Promise<StoredChannel[]> {
  return (await db.channel.findMany({ where: { ...where, enabled: true } })).map(toStoredChannel);
}

/** Does nothing if the channel has been edited since, because the report is about the old settings. */
export async function reportHealth(
  db: Db,
  { id, revision }: StoredChannel,
  health: Partial<Pick<ChannelRow, 'sendError' | 'pollError' | 'lastSentAt'>>,
): Promise<void> {
  await db.channel.updateMany({ where: { id, revision }, data: health });
}

/** Undefined if they do not open with this key. */
export function unsealCredentials(key: Buffer, channel: StoredChannel): Record<string, string> | undefined {
  const opened = unseal(key, bindingOf(channel), channel.sealed);
  return opened && (JSON.parse(opened.toString()) as Record<string, string>);
}

/** Includes the address, so that editing the row cannot redirect the credentials. */
function bindingOf({
  workspaceId,
  id,
  settings,
}: Pick<StoredChannel, 'workspaceId' | 'id' | 'settings'>): Binding {
  return [workspaceId, 'channel', id, trustedSettings(settings)];
}

function toCountedChannel({
  _count,
  ...row
}: ChannelRow & { _count: { notifications: number } }): CountedChannel {
  return { ...toStoredChannel(row), pending: _count.notifications };
}

function toStoredChannel({ position, quietUntil, sendError, pollError, ...row }: ChannelRow): StoredChannel {
  return { ...withIsoTimes(row), lastError: sendError ?? pollError } as StoredChannel;
}
