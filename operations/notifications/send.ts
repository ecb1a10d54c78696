import { randomUUID } from 'node:crypto';
import type { ChannelTest } from '../../domain/channel/channel';
import { afterFailure } from '../../domain/channel/notification';
import type { Scope } from '../../domain/common/shapes';
import { SendError } from '../../integrations/chat/network';
import { loadEnabledChannels, readChannel, reportHealth, type StoredChannel } from '../../store/channels';
import { settleHeld } from '../../store/digests';
import { type Job, type JobResult, retryNow } from '../../store/jobs';
import { beginAttempt, endAttempt, pauseChannel, type PendingNotification } from '../../store/notifications';
import type { Services } from '../services';
import { describeError } from './credentials';
import { register, transmit } from './transmit';

/** The channel is read anew each time, so that an edit counts at once. */
export async function sendNotification(services: Services, { id, ownerId }: Job): Promise<JobResult> {
  const { db } = services;
  const notification = await beginAttempt(db, id);
  if (!notification) return { next: 'done' };
  const [channel] = await loadEnabledChannels(db, { id: ownerId });
  if (!channel) return { next: 'wait' };

  const status = await transmit(services, channel, notification).catch((error: unknown) => ({ error }));
  if (typeof status === 'object') return recordFailure(services, channel, notification, status.error);

  const { event } = notification.subject;
  await db.$transaction(async (tx) => {
    await endAttempt(tx, id, { status });
    if (event === 'digest' && status === 'sent') await settleHeld(tx, channel.id);
  });
  if (status === 'sent' && event !== 'reply') {
    await reportHealth(db, channel, {
      sendError: null,
      ...(event !== 'setup' && { lastSentAt: new Date() }),
    });
  }
  return { next: 'done' };
}

async function recordFailure(
  services: Services,
  channel: StoredChannel,
  { id, subject, createdAt }: PendingNotification,
  thrown: unknown,
): Promise<JobResult> {
  const { db, log } = services;
  const error = describeError(services, channel, thrown);
  const failure = thrown instanceof SendError ? thrown.failure : {};
  const ageMs = Date.now() - createdAt.getTime();
  const { givesUp, afterMs, pausesChannel, blamesChannel } = afterFailure(subject, ageMs, failure);

  if (pausesChannel) await pauseChannel(db, channel.id, afterMs);
  await endAttempt(db, id, { status: givesUp ? 'failed' : 'pending', error, chatId: failure.retryTo });
  if (blamesChannel) {
    await reportHealth(db, channel, { sendError: error });
    if (error !== channel.lastError) {
      log.warn({ channelId: channel.id, error }, 'A notification was not sent');
    }
  }
  return { next: givesUp ? 'done' : 'retry', afterMs };
}

/** Sends at once, without the queue, so that the answer can say what went wrong. */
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
