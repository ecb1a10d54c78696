// Holds a Slack app's connection. What people say is stored as a job before Slack is told that it has arrived.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { type Identity, SlackApp } from '../../integrations/chat/slack-app';
import { type Heard, readEnvelope } from '../../integrations/chat/slack-events';
import { connectToSlack, type Envelope } from '../../integrations/chat/slack-socket';
import { loadEnabledChannels, reportHealth, type StoredChannel } from '../../store/channels';
import { mayBeAboutWork } from '../../store/chat-threads';
import { enqueue, retryNow } from '../../store/jobs';
import { endpointOf } from '../notifications/credentials';
import type { Services } from '../services';
import { pauseAfterFailure } from './listening';

/** Between the beginnings of two connections, so that a server which drops each at once is not flooded. */
const SHORTEST_CONNECTION_MS = 1000;
const TWO_APPS = 'The two tokens belong to different Slack apps. Enter both from the same app';

export function loadSlackApps({ db }: Services): Promise<StoredChannel[]> {
  return loadEnabledChannels(db, { kind: 'slack_app' });
}

export async function listenToSlack(
  services: Services,
  channel: StoredChannel,
  signal: AbortSignal,
): Promise<void> {
  const { db, log } = services;
  let failures = 0;
  // One after the other, so that messages keep their order.
  let queue = Promise.resolve();
  const inTurn = (step: () => Promise<void>): void => {
    queue = queue.then(step).catch((err: unknown) => {
      log.warn({ channelId: channel.id, err }, 'Slack was not told that an envelope has arrived');
    });
  };
  const onOpen = (): void => {
    const hadFailed = failures > 0;
    failures = 0;
    inTurn(async () => {
      await reportHealth(db, channel, { pollError: null });
      if (hadFailed) await retryNow(db, channel.id);
    });
  };

  while (!signal.aborted) {
    const earliestNext = delay(SHORTEST_CONNECTION_MS);
    try {
      const endpoint = endpointOf<'slack_app'>(services, channel);
      const bot = await new SlackApp(endpoint).identity();
      const revoked = new AbortController();
      const onEnvelope = (envelope: Envelope): void =>
        inTurn(() => takeEnvelope(services, channel, bot, envelope, revoked));
      await connectToSlack(endpoint, { onOpen, onEnvelope }, AbortSignal.any([signal, revoked.signal]));
      await earliestNext;
    } catch (error) {
      await pauseAfterFailure(services, channel, error, failures++, signal);
    }
  }
}

/** `revoked` ends the connection. The next one finds out which token is gone. */
async function takeEnvelope(
  { db }: Services,
  channel: StoredChannel,
  bot: Identity,
  { body, ack }: Envelope,
  revoked: AbortController,
): Promise<void> {
  const heard = readEnvelope(body, bot);
  if (heard === 'invited') await retryNow(db, channel.id);
  if (heard === 'misdirected') await reportHealth(db, channel, { pollError: TWO_APPS });
  // Slack sends all that is said where the app is a member. The rest of it is never stored.
  const isWanted =
    typeof heard === 'object' &&
    (isAddressed(heard) || (await mayBeAboutWork(db, { ...heard, channelId: channel.id })));
  if (isWanted) await enqueue(db, { id: randomUUID(), kind: 'slack', ownerId: channel.id, data: heard });
  await ack();
  if (heard === 'revoked') revoked.abort();
}

function isAddressed(heard: Heard): boolean {
  return 'button' in heard || heard.isMention || heard.isDirect;
}
