import { ChatAccount, LinkCode } from '../../domain/channel/account';
import {
  Channel,
  ChannelChanges,
  ChannelInput,
  ChannelQuery,
  ChannelTest,
} from '../../domain/channel/channel';
import { Notification } from '../../domain/channel/notification';
import { SlackManifest } from '../../domain/channel/slack-app';
import { pageOf, PageQuery } from '../../domain/common/page';
import { creates, type RouteTable } from './spec';

export const channelRoutes = {
  'POST /channels': { action: 'Add a channel', role: 'admin', body: ChannelInput, ...creates(Channel) },
  'GET /channels': {
    action: 'List channels, without their credentials',
    query: ChannelQuery,
    answer: pageOf(Channel),
  },
  'GET /channels/:id': { action: 'Read a channel', answer: Channel },
  'PATCH /channels/:id': { action: 'Change a channel', role: 'admin', body: ChannelChanges, answer: Channel },
  'DELETE /channels/:id': { action: 'Remove a channel', role: 'admin' },
  'POST /channels/:id/test': { action: 'Send a test to a channel', role: 'admin', answer: ChannelTest },
  'GET /channels/:id/notifications': {
    action: "List a channel's notifications",
    summary: 'List what a channel has sent lately, or has yet to',
    query: PageQuery,
    answer: pageOf(Notification),
  },
  'POST /channels/:id/link-codes': {
    action: 'Get a code that links your chat account',
    role: 'viewer',
    ...creates(LinkCode),
  },
  'GET /slack-manifest': { action: 'Read the manifest for a Slack app', answer: SlackManifest },

  'GET /chat-accounts': {
    action: "List your chat accounts; an admin gets everyone's",
    answer: pageOf(ChatAccount),
  },
  'DELETE /chat-accounts/:id': { action: 'Unlink a chat account', role: 'viewer' },
} satisfies RouteTable;
