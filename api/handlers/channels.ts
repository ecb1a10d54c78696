import { SLACK_MANIFEST } from '../../domain/channel/slack-app';
import { createLinkCode, listAccounts, unlinkAccount } from '../../operations/chat/accounts';
import {
  createChannel,
  editChannel,
  getChannel,
  listChannels,
  listNotifications,
  removeChannel,
} from '../../operations/notifications/channels';
import { testChannel } from '../../operations/notifications/send';
import type { channelRoutes } from '../routes/channels';
import type { Handlers } from './handler';

export const channelHandlers: Handlers<typeof channelRoutes> = {
  'POST /channels': ({ services, actor, body }) => createChannel(services, actor, body),
  'GET /channels': ({ services, actor, query }) => listChannels(services, actor, query),
  'GET /channels/:id': ({ services, actor, id }) => getChannel(services, actor, id),
  'PATCH /channels/:id': ({ services, actor, id, body }) => editChannel(services, actor, id, body),
  'DELETE /channels/:id': ({ services, actor, id }) => removeChannel(services, actor, id),
  'POST /channels/:id/test': ({ services, actor, id }) => testChannel(services, actor, id),
  'GET /channels/:id/notifications': ({ services, actor, id, query }) =>
    listNotifications(services, actor, id, query),
  'POST /channels/:id/link-codes': ({ services, actor, id }) => createLinkCode(services, actor, id),
  'GET /slack-manifest': () => Promise.resolve(SLACK_MANIFEST),

  'GET /chat-accounts': ({ services, actor }) => listAccounts(services, actor),
  'DELETE /chat-accounts/:id': ({ services, actor, id }) => unlinkAccount(services, actor, id),
};
