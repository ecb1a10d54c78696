import { setTimeout as delay } from 'node:timers/promises';
import { unauthenticated } from '../../domain/common/refusal';
import {
  answerWith,
  Discord,
  formAskedFor,
  type Interaction,
  type InteractionAnswer,
  PONG,
  readInteraction,
  THINKING,
} from '../../integrations/chat/discord';
import { loadEnabledChannels } from '../../store/channels';
import { insertNotifications } from '../../store/notifications';
import { describeError, endpointOf } from '../notifications/credentials';
import type { Services } from '../services';
import { answer } from './answer';

/** Discord gives up after three seconds, and the way there and back takes some of them. */
const ANSWER_WITHIN_MS = 1800;

export interface SignedBody {
  body: Buffer;
  signature: string;
  timestamp: string;
}

export async function takeInteraction(
  services: Services,
  id: string,
  { body, signature, timestamp }: SignedBody,
): Promise<InteractionAnswer> {
  const deadline = delay(ANSWER_WITHIN_MS, undefined, { ref: false });
  const [channel] = await loadEnabledChannels(services.db, { id, kind: 'discord' });
  const discord = channel && new Discord(endpointOf(services, channel));
  if (!discord || !(await discord.signed(body, signature, timestamp))) {
    throw unauthenticated("The signature is old, or not that of an enabled channel's application.");
  }

  const interaction = JSON.parse(body.toString()) as Interaction;
  const form = formAskedFor(interaction);
  if (form) return form;
  const request = readInteraction(interaction);
  if (!request) return PONG;

  const answering = answer(services, channel, request);
  const reply = await Promise.race([answering, deadline]);
  if (reply) return answerWith(reply.message, reply.isPrivate);

  // The delay lets `THINKING` reach Discord before the answer that replaces it.
  void Promise.all([answering, delay(ANSWER_WITHIN_MS)])
    .then(async ([{ message, isPrivate }]) => {
      // Only the sender sees a late answer, so one for the whole chat is also posted there.
      const subject = { event: 'reply', message } as const;
      const row = { channelId: id, key: `reply:${request.id}`, chatId: request.chatId, subject };
      if (!isPrivate) await services.db.$transaction((tx) => insertNotifications(tx, [row]));
      await discord.answerLate(interaction, message);
    })
    .catch((error: unknown) => {
      services.log.warn(
        { channelId: id, error: describeError(services, channel, error) },
        'A command was not answered',
      );
    });
  return THINKING;
}
