import { randomUUID } from 'node:crypto';
import type { ChannelTest } from '../../domain/channel/channel';
import { afterFailure } from '../../domain/channel/notification';
import type { Scope } from '../../domain/common/shapes';
import { SEND_TIMEOUT_MS, SendError } from '../../integrations/chat/network';
import { loadEnabledChannels, readChannel, reportHealth, type StoredChannel } from '../../store/channels';
import {
  type ClaimedNotification,
  claimNotification,
  keepQuiet,
  postponeNotification,
  retryNow,
  settleNotification,
} from '../../store/notifications';
import type { Services } from '../services';
import { describeError } from './credentials';
import { register, transmit } from './transmit';

const LEASE_MS = 3 * SEND_TIMEOUT_MS;

/** Sends what is due on one channel, oldest first. The channel is read anew each time, so that an edit counts at once. */
export async function sendDue(services: Services, id: string, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    const [channel] = await loadEnabledChannels(services.db, { id });
    const notification = channel && (await claimNotification(services.db, id, LEASE_MS));
    if (!notification) return;
    await transmit(services, channel, notification).then(
      (status) => recordSuccess(services, channel, notification, status),
      (error: unknown) => recordFailure(services, channel, notification, error),
    );
  }
}

async function recordSuccess(
  { db }: Services,
  channel: StoredChannel,
  { id, subject }: ClaimedNotification,
  status: 'sent' | 'obsolete',
): Promise<void> {
  await settleNotification(db, id, status);
  if (status === 'obsolete' || subject.event === 'reply') return;
  await reportHealth(db, channel, {
    sendError: null,
    ...(subject.event !== 'setup' && { lastSentAt: new Date() }),
  });
}

async function recordFailure(
  services: Services,
  channel: StoredChannel,
  { id, subject, attempts, createdAt }: ClaimedNotification,
  thrown: unknown,
): Promise<void> {
  const { db, log } = services;
  const error = describeError(services, channel, thrown);
  const failure = thrown instanceof SendError ? thrown.failure : {};
  const ageMs = Date.now() - createdAt.getTime();
  const { pauseMs, quietMs, blamesChannel } = afterFailure(subject, { attempts, ageMs }, failure);

  if (quietMs > 0) await keepQuiet(db, channel.id, quietMs);
  await (pauseMs === null
    ? settleNotification(db, id, 'failed', error)
    : postponeNotification(db, id, pauseMs, error, failure.retryTo));
  if (!blamesChannel) return;
  await reportHealth(db, channel, { sendError: error });
  if (error !== channel.lastError) log.warn({ channelId: channel.id, error }, 'A notification was not sent');
}

/** At once, and past the outbox, so that the answer can say what went wrong. */
export async function testChannel(services: Services, scope: Scope, id: string): Promise<ChannelTest> {
  const { db } = services;
  const channel = await readChannel(db, scope, id);
  const test = { id: randomUUID(), chatId: null, subject: { event: 'test' }, createdAt: new Date() } as const;
  const error = await register(services, channel)
    .then(() => transmit(services, channel, test))
    .then(
      () => null,
      (thrown: unknown) => describeError(services, channel, thrown),
    );
  await reportHealth(db, channel, { sendError: error, ...(!error && { lastSentAt: new Date() }) });
  if (!error) await retryNow(db, id);
  return { error };
}
