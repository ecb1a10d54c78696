import { setTimeout as delay } from 'node:timers/promises';
import { SendError } from '../../integrations/chat/network';
import { reportHealth, type StoredChannel } from '../../store/channels';
import { describeError } from '../notifications/credentials';
import type { Services } from '../services';

const LONGEST_PAUSE_MS = 60_000;

/** Shows on the channel why it hears nothing. The pause doubles with each earlier failure. */
export async function pauseAfterFailure(
  services: Services,
  channel: StoredChannel,
  thrown: unknown,
  earlierFailures: number,
  signal: AbortSignal,
): Promise<void> {
  if (signal.aborted) return;
  const error = describeError(services, channel, thrown);
  if (earlierFailures === 0) {
    services.log.warn({ channelId: channel.id, error }, 'A chat will be asked again');
  }
  await reportHealth(services.db, channel, { pollError: error });
  const askedMs = thrown instanceof SendError ? (thrown.failure.retryAfterMs ?? 0) : 0;
  const pauseMs = Math.max(Math.min(1000 * 2 ** earlierFailures, LONGEST_PAUSE_MS), askedMs);
  await delay(pauseMs, undefined, { signal }).catch(() => undefined);
}
