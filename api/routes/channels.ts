import { ChatAccount, LinkCode } from '../../domain/channel/account';
import {
  Channel,
  ChannelChanges,
  ChannelInput,
  ChannelQuery,
  ChannelTest,
} from '../../domain/channel/channel';
import { Notification } from '../../domain/channel/notification';
import { pageOf, PageQuery } from '../../domain/common/page';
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
import { route } from '../route';

export const channelRoutes = [
  route(
    'POST /channels',
    { summary: 'Add a channel', role: 'admin', body: ChannelInput, answer: Channel, creates: true },
    ({ services, actor, body }) => createChannel(services, actor, body),
  ),
  route(
    'GET /channels',
    { summary: 'List channels, without their credentials', query: ChannelQuery, answer: pageOf(Channel) },
    ({ services, actor, query }) => listChannels(services, actor, query),
  ),
  route('GET /channels/:id', { summary: 'Read a channel', answer: Channel }, ({ services, actor, id }) =>
    getChannel(services, actor, id),
  ),
  route(
    'PATCH /channels/:id',
    { summary: 'Change a channel', role: 'admin', body: ChannelChanges, answer: Channel },
    ({ services, actor, id, body }) => editChannel(services, actor, id, body),
  ),
  route('DELETE /channels/:id', { summary: 'Remove a channel', role: 'admin' }, ({ services, actor, id }) =>
    removeChannel(services, actor, id),
  ),
  route(
    'POST /channels/:id/test',
    { summary: 'Send a test to a channel', role: 'admin', answer: ChannelTest },
    ({ services, actor, id }) => testChannel(services, actor, id),
  ),
  route(
    'GET /channels/:id/notifications',
    {
      summary: 'List what a channel has sent lately, or has yet to',
      query: PageQuery,
      answer: pageOf(Notification),
    },
    ({ services, actor, id, query }) => listNotifications(services, actor, id, query),
  ),

  route(
    'POST /channels/:id/link-codes',
    { summary: 'Get a code that links your chat account', role: 'viewer', answer: LinkCode, creates: true },
    ({ services, actor, id }) => createLinkCode(services, actor, id),
  ),
  route(
    'GET /chat-accounts',
    { summary: "List your chat accounts; an admin gets everyone's", answer: pageOf(ChatAccount) },
    ({ services, actor }) => listAccounts(services, actor),
  ),
  route(
    'DELETE /chat-accounts/:id',
    { summary: 'Unlink a chat account', role: 'viewer' },
    ({ services, actor, id }) => unlinkAccount(services, actor, id),
  ),
];
