import { hookUrlOf } from '../../domain/channel/channel';
import { Discord } from '../../integrations/chat/discord';
import { SendError } from '../../integrations/chat/network';
import { sendSlack } from '../../integrations/chat/slack';
import { SlackApp } from '../../integrations/chat/slack-app';
import { Telegram } from '../../integrations/chat/telegram';
import { sendWebhook } from '../../integrations/chat/webhook';
import { sendMail } from '../../integrations/mail/send';
import type { StoredChannel } from '../../store/channels';
import type { PendingNotification } from '../../store/notifications';
import type { Services } from '../services';
import { compose } from './compose';
import { endpointOf, hookSecretOf } from './credentials';
import { composeDigest } from './digest';
import { postInSlack } from './slack-app';

/** Makes one attempt, and throws if it fails. */
export async function transmit(
  services: Services,
  channel: StoredChannel,
  { id, chatId, subject, createdAt }: PendingNotification,
): Promise<'sent' | 'obsolete'> {
  if (subject.event === 'setup') return register(services, channel).then(() => 'sent');
  const content = await (subject.event === 'digest'
    ? composeDigest(services, channel, id)
    : compose(services, channel, subject));
  if (!content) return 'obsolete';

  const { message, data = {} } = content;
  const endpoint = endpointOf(services, channel);
  switch (endpoint.kind) {
    case 'telegram':
      await new Telegram(endpoint).send(chatId ?? ownChat(endpoint.settings), message);
      break;
    case 'discord':
      await new Discord(endpoint).send(chatId ?? ownChat(endpoint.settings), id, message);
      break;
    case 'slack_app': {
      const app = { channelId: channel.id, endpoint };
      await postInSlack(services.db, app, chatId ?? ownChat(endpoint.settings), subject, message);
      break;
    }
    case 'slack':
      await sendSlack(endpoint, message);
      break;
    case 'email':
      await sendMail(endpoint, id, message, chatId);
      break;
    case 'webhook':
      await sendWebhook(endpoint, id, { type: subject.event, timestamp: createdAt, data });
  }
  return 'sent';
}

/** Tells a chat service of the bot's commands, and Telegram also how to deliver them. Slack has it all from the manifest. */
export async function register(services: Services, channel: StoredChannel): Promise<void> {
  const endpoint = endpointOf(services, channel);
  if (endpoint.kind === 'slack_app') await new SlackApp(endpoint).checkTokens();
  if (endpoint.kind === 'discord') await new Discord(endpoint).register();
  if (endpoint.kind === 'telegram') {
    const url = hookUrlOf(services.settings.publicUrl, channel);
    await new Telegram(endpoint).register(url ? { url, secret: hookSecretOf(services, channel) } : null);
  }
}

function ownChat({ chatId }: { chatId?: string }): string {
  if (chatId) return chatId;
  throw new SendError("The channel has no chat id to send to. The bot tells a chat's id in its help");
}
