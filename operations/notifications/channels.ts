import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { z } from 'zod';
import {
  type Channel,
  CHANNEL_DEFAULTS,
  type ChannelChanges,
  type ChannelChoices,
  type ChannelInput,
  type ChannelQuery,
  hookUrlOf,
} from '../../domain/channel/channel';
import { nextDigestAfter } from '../../domain/channel/digest';
import {
  type ChannelKind,
  clashIn,
  type Connection,
  KINDS,
  trustedSettings,
} from '../../domain/channel/kinds';
import type { Notification } from '../../domain/channel/notification';
import { addressOf, isPlainlyPrivate, PRIVATE_ADDRESS } from '../../domain/channel/reach';
import { refuseIfNameTaken } from '../../domain/common/names';
import { type Actor, patched, type Scope } from '../../domain/common/shapes';
import type { Page, PageQuery } from '../../domain/common/page';
import { conflict, refuseFields, validate } from '../../domain/common/refusal';
import { Telegram } from '../../integrations/chat/telegram';
import {
  type CountedChannel,
  deleteChannel,
  readChannel,
  selectChannels,
  type StoredChannel,
  unsealCredentials,
  upsertChannel,
} from '../../store/channels';
import { deleteAccountsOn } from '../../store/chat-accounts';
import { type Db, lockName } from '../../store/database';
import { setDigestDue } from '../../store/digests';
import { retryNow } from '../../store/jobs';
import { insertNotifications, selectNotifications } from '../../store/notifications';
import { readProject } from '../../store/projects';
import { onDatabase } from '../on-database';
import { blame } from '../tasks/save';
import type { Services } from '../services';
import { describeError, endpointOf } from './credentials';
import { refuseBadTokens, refuseSharedApp } from './slack-app';

/** A channel's connection, and whether it may lead to a private address. */
type Reach = Connection & { mayReachPrivate: boolean };

export async function createChannel(services: Services, actor: Actor, input: ChannelInput): Promise<Channel> {
  const { name, kind, settings, credentials, ...choices } = input;
  const reach = { ...connectionOf(kind, settings, credentials), mayReachPrivate: actor.isInstallAdmin };
  await checkWithService(reach);
  return services.db.$transaction(async (tx) => {
    await lockName(tx, `channels:${actor.workspaceId}`);
    return save(services, tx, actor, {
      id: randomUUID(),
      name,
      ...patched(CHANNEL_DEFAULTS, choices),
      ...reach,
    });
  });
}

/** Telegram keeps the commands that are sent while a channel is disabled, so enabling it drops them first. */
export async function editChannel(
  services: Services,
  actor: Actor,
  id: string,
  changes: ChannelChanges,
): Promise<Channel> {
  const before = await readChannel(services.db, actor, id);
  const { kind, enabled } = before;
  const hasCredentials = Object.values(changes.credentials ?? {}).some(Boolean);
  if (hasCredentials) await checkWithService(changedReach(services, actor, before, changes));
  if (kind !== 'telegram' || enabled || !changes.enabled) return applyChanges(services, actor, id, changes);

  await applyChanges(services, actor, id, { ...changes, enabled: false });
  const channel = await readChannel(services.db, actor, id);
  await new Telegram(endpointOf(services, channel)).dropUpdates().catch((error: unknown) => {
    const cause = describeError(services, channel, error);
    throw conflict(
      `The channel stays disabled, since the commands that were sent meanwhile could not be dropped. ${cause}`,
    );
  });
  return applyChanges(services, actor, id, { enabled: true });
}

function applyChanges(
  services: Services,
  actor: Actor,
  id: string,
  changes: ChannelChanges,
): Promise<Channel> {
  return services.db.$transaction(async (tx) => {
    await lockName(tx, `channels:${actor.workspaceId}`);
    const before = await readChannel(tx, actor, id);
    const { name, enabled, events, projectIds, digest } = before;
    const { settings, credentials, ...choices } = changes;
    const reach = changedReach(services, actor, before, changes);
    // Whoever runs the new server, or holds the new key, could pose as any of the linked accounts.
    if (hasMoved(before, reach)) await deleteAccountsOn(tx, id);

    await retryNow(tx, id);
    const channel = { id, ...patched({ name, enabled, events, projectIds, digest }, choices), ...reach };
    return save(services, tx, actor, channel, digest);
  });
}

function changedReach(
  { secretsKey }: Services,
  actor: Actor,
  before: StoredChannel,
  { settings = {}, credentials = {} }: ChannelChanges,
): Reach {
  const stored = unsealCredentials(secretsKey, before) ?? {};
  const connection = connectionOf(
    before.kind,
    patched(before.settings, settings),
    patched<object>(stored, credentials),
  );
  const isMoved = hasMoved(before, connection);
  const withheld = Object.keys(connection.credentials).filter((field) => credentials[field] === undefined);
  if (isMoved && withheld.length > 0) {
    const message = 'must be given again, since the server that gets it has changed';
    const errors = withheld.map((field) => ({ field: `credentials.${field}`, message }));
    throw refuseFields('invalid', errors);
  }
  const mayReachPrivate = isMoved || credentials.url ? actor.isInstallAdmin : before.mayReachPrivate;
  return { ...connection, mayReachPrivate };
}

function hasMoved(before: StoredChannel, after: Connection): boolean {
  return trustedSettings(after.settings) !== trustedSettings(before.settings);
}

/** Outside the transaction, since the service may take long to answer. */
async function checkWithService(reach: Reach): Promise<void> {
  if (reach.kind !== 'slack_app') return;
  refuseIfPrivate(reach);
  await refuseBadTokens(reach);
}

function refuseIfPrivate(reach: Reach): void {
  const { field, host } = addressOf(reach);
  if (!reach.mayReachPrivate && isPlainlyPrivate(host)) {
    throw refuseFields('forbidden', [{ field, message: PRIVATE_ADDRESS }]);
  }
}

export const removeChannel = onDatabase(deleteChannel);

export async function getChannel(services: Services, scope: Scope, id: string): Promise<Channel> {
  return shown(services, await readChannel(services.db, scope, id));
}

export async function listChannels(
  services: Services,
  scope: Scope,
  query: ChannelQuery,
): Promise<Page<Channel>> {
  const { items, nextCursor } = await selectChannels(services.db, scope, query);
  return { items: items.map((channel) => shown(services, channel)), nextCursor };
}

export async function listNotifications(
  { db }: Services,
  scope: Scope,
  id: string,
  query: PageQuery,
): Promise<Page<Notification>> {
  await readChannel(db, scope, id);
  return selectNotifications(db, id, query);
}

function connectionOf(kind: ChannelKind, settings: object = {}, credentials: object = {}): Connection {
  const given = (fields: object): object =>
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));
  const schema: z.ZodType<object> = KINDS[kind];
  const connection = {
    kind,
    ...validate(schema, { settings: given(settings), credentials: given(credentials) }),
  } as Connection;
  return connection.kind === 'email' && !connection.settings.username
    ? { ...connection, credentials: {} }
    : connection;
}

async function save(
  services: Services,
  tx: Db,
  { workspaceId }: Scope,
  channel: ChannelChoices & Reach & { id: string },
  digestBefore: Channel['digest'] = null,
): Promise<Channel> {
  const scope = { workspaceId };
  const { id, name, kind, digest } = channel;
  const clash = clashIn(channel, services.settings.publicUrl);
  if (clash) throw refuseFields('invalid', [clash]);
  refuseIfPrivate(channel);
  if (channel.kind === 'slack_app' && channel.enabled) {
    await refuseSharedApp(services, tx, id, channel.credentials.botToken);
  }
  const { items: sameName } = await selectChannels(tx, scope, { name, limit: 1 });
  if (sameName[0]?.id !== id) refuseIfNameTaken('channel', name, sameName);
  for (const projectId of channel.projectIds) {
    await readProject(tx, scope, projectId).catch(blame('projectIds'));
  }

  await upsertChannel(tx, services.secretsKey, { ...channel, workspaceId });
  if (!isDeepStrictEqual(digest, digestBefore)) {
    await setDigestDue(tx, id, new Date(digest ? nextDigestAfter(digest, Date.now()) : Date.now()));
  }
  if (kind === 'telegram' || kind === 'discord') {
    await insertNotifications(tx, [{ channelId: id, key: randomUUID(), subject: { event: 'setup' } }]);
  }
  return shown(services, await readChannel(tx, scope, id));
}

function shown(
  { settings }: Services,
  { workspaceId, sealed, mayReachPrivate, revision, ...channel }: CountedChannel,
): Channel {
  return { ...channel, hookUrl: hookUrlOf(settings.publicUrl, channel) };
}
