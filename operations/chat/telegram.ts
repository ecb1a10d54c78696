import { timingSafeEqual, hash } from 'node:crypto';
import { unauthenticated } from '../../domain/common/refusal';
import { shorten } from '../../domain/common/text';
import { readUpdate, Telegram, type Update } from '../../integrations/chat/telegram';
import { loadEnabledChannels, reportHealth, type StoredChannel } from '../../store/channels';
import { describeError, hookSecretOf, endpointOf } from '../notifications/credentials';
import type { Services } from '../services';
import { answer } from './answer';
import { pauseAfterFailure } from './listening';
import { hasReply, storeReply } from './replies';

const MAX_TOAST_LENGTH = 200;

export function loadPolledChannels({ db }: Services): Promise<StoredChannel[]> {
  return loadEnabledChannels(db, { kind: 'telegram', settings: { path: ['receive'], equals: 'polling' } });
}

/** Telegram keeps an update until a later poll confirms it, which happens only once it has been dealt with. */
export async function pollTelegram(
  services: Services,
  channel: StoredChannel,
  signal: AbortSignal,
): Promise<void> {
  const { db } = services;
  let offset: number | undefined;
  let failures = 0;
  await reportHealth(db, channel, { pollError: null });
  while (!signal.aborted) {
    try {
      // After a failure it asks without waiting, so that the channel's error is cleared at once.
      const updates = await new Telegram(endpointOf(services, channel)).updates(
        { offset, waits: failures === 0 },
        signal,
      );
      offset = undefined;
      for (const update of updates) {
        await takeUpdate(services, channel, update);
        offset = update.update_id + 1;
      }
      if (failures > 0) await reportHealth(db, channel, { pollError: null });
      failures = 0;
    } catch (thrown) {
      await pauseAfterFailure(services, channel, thrown, failures++, signal);
    }
  }
}

/** The channel that a call of the webhook is for, if it comes from Telegram. */
export async function authenticateTelegram(
  services: Services,
  id: string,
  secret: string,
): Promise<StoredChannel> {
  const [channel] = await loadEnabledChannels(services.db, { id, kind: 'telegram' });
  const digest = (text: string): Buffer => hash('sha256', text, 'buffer');
  const isGenuine = channel && timingSafeEqual(digest(secret), digest(hookSecretOf(services, channel)));
  if (isGenuine && channel.settings.receive === 'webhook') return channel;
  throw unauthenticated('The secret token is not that of an enabled channel with a webhook.');
}

export async function takeUpdate(services: Services, channel: StoredChannel, update: Update): Promise<void> {
  const { db, log } = services;
  const telegram = new Telegram(endpointOf(services, channel));
  const request = await readUpdate(update, () => telegram.username());
  if (!request || (await hasReply(db, channel, request))) return;

  const { message, isPrivate } = await answer(services, channel, request);
  const isPress = 'button' in request.action;
  if (!(isPress && isPrivate)) await db.$transaction((tx) => storeReply(tx, channel, request, { message }));
  if (!isPress) return;
  // Telegram takes this only for a moment after the press, so it is not tried again.
  await telegram
    .acknowledge(request.id, shorten(message.text ?? message.headline, MAX_TOAST_LENGTH))
    .catch((error: unknown) => {
      log.warn(
        { channelId: channel.id, error: describeError(services, channel, error) },
        'A button was not answered',
      );
    });
}
