import { createHmac } from 'node:crypto';
import { type ChannelKind, trustedSettings } from '../../domain/channel/kinds';
import { plain } from '../../domain/channel/message';
import { redactor } from '../../domain/secret/redaction';
import { messageOf, shorten } from '../../domain/common/text';
import { type Endpoint, SendError } from '../../integrations/chat/network';
import { type StoredChannel, unsealCredentials } from '../../store/channels';
import type { Services } from '../services';

const MAX_ERROR_LENGTH = 400;

/** The type argument is for callers that have chosen the channel by its kind. */
export function endpointOf<Kind extends ChannelKind = ChannelKind>(
  { secretsKey }: Services,
  channel: StoredChannel,
): Endpoint<Kind> {
  const { kind, settings, mayReachPrivate } = channel;
  const credentials = unsealCredentials(secretsKey, channel);
  if (!credentials) {
    throw new SendError("Its credentials do not open with this install's secrets key. Enter them again");
  }
  return { kind, settings, credentials, mayReachPrivate } as unknown as Endpoint<Kind>;
}

/** Telegram sends this with each call of the webhook. It changes with `apiUrl`, so a former server cannot use it. */
export function hookSecretOf({ secretsKey }: Services, { id, settings }: StoredChannel): string {
  return createHmac('sha256', secretsKey)
    .update(`hook:${id}:${trustedSettings(settings)}`)
    .digest('hex');
}

/** The only form in which a channel's error is stored or logged, since a server may repeat what it was sent. */
export function describeError({ secretsKey }: Services, channel: StoredChannel, error: unknown): string {
  return redactedError(unsealCredentials(secretsKey, channel) ?? {}, error);
}

export function redactedError(credentials: Record<string, string>, error: unknown): string {
  const redact = redactor(Object.entries(credentials).map(([name, value]) => ({ name, value })));
  return shorten(plain(redact(messageOf(error))), MAX_ERROR_LENGTH);
}
